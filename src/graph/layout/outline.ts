// A graph's structure in flat arrays, which cross to a worker in no time.
import { adjacencyOf, type Adjacency } from '../analysis/adjacency';
import type { Graph, GraphNode, NodeKind } from '../../model/graph';
import { memoised } from '../../model/memo';
import { withBodies } from './bodies';

export interface Outline {
  readonly from: Int32Array;
  readonly to: Int32Array;
  /** For each node, an index into `operations` and one into the scopes. */
  readonly nodeOperations: Int32Array;
  readonly nodeScopes: Int32Array;
  readonly operations: readonly { readonly kind: NodeKind; readonly op: string }[];
  /** A tree, whose root is scope 0. */
  readonly scopeParents: readonly number[];
  readonly scopeNames: readonly string[];
}

/** A graph with the bodies of its `If` and `Loop` nodes appended, each feeding the node that owns it. */
export interface FlatGraph extends Graph {
  /** How many of the nodes are the graph's own. */
  readonly ownNodes: number;
  readonly outline: Outline;
  readonly adjacency: Adjacency;
  /** The same for graphs of the same structure, such as those of one run. */
  readonly signature: string;
}

/** Deeper modules count as part of the one around them. */
const MAX_SCOPE_DEPTH = 24;

function outlineOf({ nodes, edges }: Graph): Outline {
  const operations: Outline['operations'][number][] = [];
  const operationIds = new Map<string, number>();
  const scopeParents = [-1];
  const scopeNames = [''];
  const innerScopes: (Map<string, number> | undefined)[] = [];

  function operationOf({ kind, op }: GraphNode): number {
    const key = kind === 'operator' ? op : `${kind} ${op}`;
    if (!operationIds.has(key)) operationIds.set(key, operations.push({ kind, op }) - 1);
    return operationIds.get(key)!;
  }

  function enter(outer: number, name: string, depth: number): number {
    if (depth >= MAX_SCOPE_DEPTH) return outer;
    const inner = (innerScopes[outer] ??= new Map<string, number>());
    if (!inner.has(name)) {
      inner.set(name, scopeNames.push(name) - 1);
      scopeParents.push(outer);
    }
    return inner.get(name)!;
  }

  return {
    from: new Int32Array(edges.length).map((_, edge) => edges[edge]!.from),
    to: new Int32Array(edges.length).map((_, edge) => edges[edge]!.to),
    nodeOperations: new Int32Array(nodes.length).map((_, node) => operationOf(nodes[node]!)),
    nodeScopes: new Int32Array(nodes.length).map((_, node) => nodes[node]!.scope.reduce(enter, 0)),
    operations,
    scopeParents,
    scopeNames,
  };
}

/** Two 32-bit hashes and the sizes, so that different graphs do not meet by chance. */
function signatureOf(outline: Outline): string {
  const { from, to, nodeOperations, nodeScopes, operations, scopeNames } = outline;
  const names = new TextEncoder().encode(JSON.stringify([operations, scopeNames]));
  let low = 1;
  let high = 1;
  for (const numbers of [from, to, nodeOperations, nodeScopes, new Int32Array(names)]) {
    for (let at = 0; at < numbers.length; at++) {
      low = Math.imul(low ^ numbers[at]!, 0x01000193);
      high = Math.imul((high >>> 15) ^ (high + numbers[at]!), 0x2c1b3c6d);
    }
  }
  return [nodeScopes.length, from.length, low, high].join();
}

export const adjacencyIn = ({ nodeScopes, from, to }: Outline): Adjacency =>
  adjacencyOf(nodeScopes.length, from, to);

export const operationAt = (outline: Outline, node: number): Outline['operations'][number] =>
  outline.operations[outline.nodeOperations[node]!]!;

export const flatten = memoised((graph: Graph): FlatGraph => {
  const { nodes, edges } = withBodies(graph);
  const outline = outlineOf({ nodes, edges });
  return {
    nodes,
    edges,
    derived: graph.derived,
    ownNodes: graph.nodes.length,
    outline,
    adjacency: adjacencyIn(outline),
    signature: signatureOf(outline),
  };
});
