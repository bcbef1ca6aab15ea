// Rust values with their types, for tests and benchmarks to write in every encoding.

export type Rust =
  | string
  | boolean
  /** An integer. */
  | number
  | bigint
  /** A `Vec`. */
  | Rust[]
  /** A `Vec<u8>`, `Vec<f32>` or `Vec<f64>`. */
  | Uint8Array
  | Float32Array
  | Float64Array
  /** A `HashMap`. */
  | Map<string, Rust>
  | { is: 'f32' | 'f64' | 'index'; value: number }
  | { is: 'option'; value: Rust | null }
  | { is: 'tuple'; items: Rust[] }
  | { is: 'struct' | 'struct variant'; name: string; fields: Record<string, Rust> }
  | { is: 'variant'; name: string; items: Rust[] }
  /** Text that Debug prints as it is. */
  | { is: 'raw'; text: string }
  | { is: 'numbered'; items: Rust[] }
  /** A type whose Debug text and serde form differ. */
  | { is: 'either'; debug: Rust; serde: Rust };

export const f32 = (value: number): Rust => ({ is: 'f32', value: Math.fround(value) });
export const f64 = (value: number): Rust => ({ is: 'f64', value });
export const index = (value: number): Rust => ({ is: 'index', value });
export const option = (value: Rust | null): Rust => ({ is: 'option', value });
export const tuple = (...items: Rust[]): Rust => ({ is: 'tuple', items });
export const variant = (name: string, ...items: Rust[]): Rust => ({ is: 'variant', name, items });
export const struct = (name: string, fields: Record<string, Rust>): Rust => ({
  is: 'struct',
  name,
  fields,
});
export const structVariant = (name: string, fields: Record<string, Rust>): Rust => ({
  is: 'struct variant',
  name,
  fields,
});
export const raw = (text: string): Rust => ({ is: 'raw', text });
export const either = (debug: Rust, serde: Rust): Rust => ({ is: 'either', debug, serde });

export type Link = [from: number, to: number, weight: Rust];

const links = (edges: Link[]) => edges.map((edge) => tuple(...edge));

export const petgraph = (nodes: Rust[], edges: Link[]) =>
  either(
    struct('Graph', {
      Ty: 'Directed',
      node_count: nodes.length,
      edge_count: edges.length,
      ...(edges.length > 0 && { edges: raw(edges.map(([a, b]) => `(${a}, ${b})`).join(', ')) }),
      'node weights': { is: 'numbered', items: nodes },
      'edge weights': { is: 'numbered', items: edges.map((edge) => edge[2]) },
    }),
    struct('Graph', { nodes, node_holes: [], edge_property: 'directed', edges: links(edges) }),
  );

export function fxGraph(nodes: Rust[], edges: Link[]) {
  const ends = { inputs: [index(0)], outputs: [index(nodes.length - 1)] };
  return either(
    struct('FxGraph', { graph: petgraph(nodes, edges), ...ends }),
    struct('SerializableGraph', {
      nodes: nodes.map((node, at) => tuple(at, node)),
      edges: links(edges),
      ...ends,
    }),
  );
}

export const tensorState = (shape: number[], dtype: string, data: Uint8Array) =>
  struct('TensorState', { shape, dtype, data, device_type: 'cpu', requires_grad: false });

export const fxMetadata = (
  step: number | bigint,
  loss: number | null = null,
  notes = new Map<string, Rust>(),
) =>
  struct('CheckpointMetadata', {
    timestamp: 1_782_000_000,
    step,
    loss: option(loss === null ? null : f64(loss)),
    model_info: 'test',
    user_metadata: notes,
    checksum: '',
    version: 1,
  });

export const ipfrsCheckpoint = (
  tick: number | bigint,
  tensors: Float64Array[],
  more: Record<string, Rust> = {},
) =>
  struct('Checkpoint', {
    id: 0,
    tick,
    label: `auto_${tick}`,
    tensor_data: tensors,
    metadata: new Map(),
    ...more,
  });

/** A chain of `relu` nodes, one for each result, all completed. */
export function chainCheckpoint(step: number, results: Uint8Array[]) {
  const ids = [...results.keys()].map((at) => `NodeIndex(${at + 1})`);
  const nodes = [variant('Input', 'x'), ...ids.map(() => variant('Call', 'relu', ['x']))];
  const edges = ids.map((_, at): Link => [at, at + 1, struct('Edge', { name: `node_${at}` })]);
  return struct('ExecutionCheckpoint', {
    graph: fxGraph(nodes, edges),
    execution_state: struct('ExecutionState', {
      current_node: option(null),
      completed_nodes: ['NodeIndex(0)', ...ids],
      failed_nodes: [],
      start_time: 1_782_000_000,
      elapsed_time: 0,
    }),
    inputs: new Map(),
    intermediate_results: new Map(
      results.map((data, at) => [ids[at], tensorState([data.length / 4], 'F32', data)]),
    ),
    remaining_nodes: [],
    metadata: fxMetadata(step),
  });
}
