import { fieldsOf, type Value } from '../../../encodings/value';
import type { DetailMap } from '../../../model/detail';
import type { Graph, GraphNode, NodeKind } from '../../../model/graph';
import { detailMapOf } from '../details';
import { EXTRA, flag, list, map, nodeIndex, option, size, struct, text, variant } from '../schema';
import type { Schema, Variant } from '../schema';
import { scopeOf } from './fx-graph';
import { petgraph } from './petgraph';
import { recordType, type RecordType } from './record-type';

const Shape = struct({ dims: list(size) });
const shape: Schema<number[]> = (value) => Shape(value).dims;
const attribute: Schema<Value> = (value) => variant(value).data ?? null;

const Node = struct({
  operation: variant,
  name: text,
  input_shapes: list(option(shape)),
  output_shapes: list(option(shape)),
  dtypes: list(variant),
  device: variant,
  attributes: map(attribute),
  op: variant,
  dtype: variant,
  output_shape: shape,
  attrs: map(attribute),
  inputs: list(nodeIndex),
  is_output: flag,
});

export const ComputationGraph = struct({
  graph: petgraph(Node, struct({ src_output: size, dst_input: size })),
  inputs: list(nodeIndex),
  outputs: list(nodeIndex),
  metadata: struct({
    name: text,
    version: text,
    creator: text,
    target: option(text),
    optimization_level: variant,
    custom: map(text),
  }),
});

const KINDS = new Map<string, NodeKind>([
  ['Input', 'input'],
  ['Parameter', 'weight'],
  ['Constant', 'constant'],
  ['If', 'branch'],
  ['While', 'loop'],
  ['For', 'loop'],
  ['Merge', 'merge'],
]);

function operationData({ data }: Variant): [string, unknown][] {
  if (data === undefined) return [];
  return [...(fieldsOf(data) ?? new Map([['data', data]]))];
}

function toNode(node: ReturnType<typeof Node>, isOutput: boolean): GraphNode {
  const { operation, name, input_shapes, output_shapes, dtypes, device } = node;
  // `op`, `attrs`, `inputs` and `is_output` repeat other fields or are left empty, so they are
  // shown only where they say something more.
  const attributes = new Map<string, unknown>([
    ...operationData(operation),
    ...node.attrs,
    ...node.attributes,
    ...Object.entries({ device, input_shapes, output_shapes, dtypes }),
    ...(node[EXTRA] ?? []),
  ]);
  if (node.op.name !== operation.name) attributes.set('op', node.op);
  if (node.inputs.length > 0) attributes.set('inputs', node.inputs);
  if (isOutput) attributes.set('is_output', true);
  // A node that was given no shape keeps the one f32 that it was made with.
  const isUntyped = !output_shapes[0] && node.output_shape.join() === '1';
  const custom = operation.name === 'Custom' ? operation.data : undefined;
  return {
    kind: KINDS.get(operation.name) ?? 'operator',
    op: typeof custom === 'string' ? custom : operation.name,
    name,
    scope: scopeOf(name),
    results: [],
    shape: isUntyped ? undefined : (output_shapes[0] ?? node.output_shape),
    dtype: (dtypes[0] ?? (isUntyped ? undefined : node.dtype))?.name.toLowerCase(),
    attributes: detailMapOf(attributes),
  };
}

export function jitGraph({ graph, ...rest }: ReturnType<typeof ComputationGraph>): {
  graph: Graph;
  details: DetailMap;
} {
  const outputs = new Set(rest.outputs);
  const nodes = graph.nodes.map((node, index) => toNode(node, outputs.has(index)));
  const edges = graph.edges.map(([from, to, { src_output: output, dst_input: input }]) => ({
    from,
    to,
    label: `output ${output} → input ${input}`,
    shape: graph.nodes[from]?.output_shapes[output] ?? undefined,
  }));
  return { graph: { nodes, edges }, details: detailMapOf(rest) };
}

export const COMPUTATION_GRAPH: RecordType = {
  ...recordType('ComputationGraph', ComputationGraph, (record) => ({
    checkpoints: [{ ...jitGraph(record), tensors: [] }],
  })),
  isGraph: true,
};
