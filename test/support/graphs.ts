// Made-up graphs of any size, for tests and benchmarks.
import type { Graph, GraphEdge, GraphNode } from '../../src/model/graph';

export const plainNode = (op: string, more: Partial<GraphNode> = {}): GraphNode => ({
  kind: 'operator',
  op,
  name: '',
  scope: [],
  results: [],
  ...more,
});

export const NODES_A_BLOCK = 20;

/** Blocks of attention and MLP with skip edges. With `mask`, one input feeds every block. */
export function transformerGraph(blocks: number, { mask = true, named = true } = {}): Graph {
  const nodes: GraphNode[] = [];
  const edges: GraphEdge[] = [];
  function add(op: string, scope: string[], ...inputs: number[]) {
    const naming = named ? { scope, name: [...scope, op].join('.') } : {};
    edges.push(...inputs.map((from) => ({ from, to: nodes.length })));
    return nodes.push(plainNode(op, naming)) - 1;
  }
  const input = (name: string) => nodes.push(plainNode('input', { kind: 'input', name })) - 1;

  const tokens = input('tokens');
  const masks = mask ? [input('mask')] : [];
  let x = add('embedding', [], tokens);
  for (let index = 0; index < blocks; index++) {
    const block = ['blocks', String(index)];
    const [attn, mlp] = [
      [...block, 'attn'],
      [...block, 'mlp'],
    ];
    const normed = add('layer_norm', block, x);
    const head = () => add('reshape', attn, add('linear', attn, normed));
    const [q, k, v] = [head(), head(), head()];
    const scores = add('div', attn, add('matmul', attn, q, k));
    const weights = add('softmax', attn, add('masked_fill', attn, scores, ...masks));
    x = add('add', block, x, add('linear', attn, add('matmul', attn, weights, v)));
    const wide = add('layer_norm', block, x);
    const gated = add('mul', mlp, add('linear', mlp, wide), add('linear', mlp, wide));
    x = add('add', block, x, add('linear', mlp, gated));
  }
  edges.push({ from: add('linear', [], x), to: nodes.length });
  nodes.push(plainNode('output', { kind: 'output' }));
  return { nodes, edges };
}

/** An `ExecutionCheckpoint` as JSON, which has no names. It failed at `failed`, and stores no results. */
export function executionJson({ nodes, edges }: Graph, failed: number) {
  const ids = nodes.map((_, index) => `NodeIndex(${index})`);
  const variantOf = ({ kind, name, op }: GraphNode) =>
    kind === 'input' ? { Input: name } : kind === 'output' ? 'Output' : { Call: [op, []] };
  const indexesOf = (kind: string) =>
    nodes.flatMap((node, index) => (node.kind === kind ? index : []));
  return JSON.stringify({
    graph: {
      nodes: nodes.map((node, index) => [index, variantOf(node)]),
      edges: edges.map(({ from, to }) => [from, to, { name: `node_${from}` }]),
      inputs: indexesOf('input'),
      outputs: indexesOf('output'),
    },
    execution_state: {
      current_node: null,
      completed_nodes: ids.slice(0, failed),
      failed_nodes: [ids[failed]],
      start_time: 0,
      elapsed_time: 0,
    },
    inputs: {},
    intermediate_results: {},
    remaining_nodes: ids.slice(failed + 1),
    metadata: {
      timestamp: 0,
      step: 1,
      loss: null,
      model_info: '',
      user_metadata: {},
      checksum: '',
      version: 1,
    },
  });
}
