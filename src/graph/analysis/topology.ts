import type { Graph } from '../../model/graph';
import { memoised } from '../../model/memo';
import { adjacencyOf, degreeAt, placesIn, runningOrder, type Adjacency } from './adjacency';

export interface Topology extends Adjacency {
  readonly order: Int32Array;
  /** Each node's place in `order`. */
  readonly places: Int32Array;
}

export const topologyOf = memoised(({ nodes, edges }: Graph): Topology => {
  const from = new Int32Array(edges.length).map((_, edge) => edges[edge]!.from);
  const to = new Int32Array(edges.length).map((_, edge) => edges[edge]!.to);
  const adjacency = adjacencyOf(nodes.length, from, to);
  const order = runningOrder(adjacency);
  return { ...adjacency, order, places: placesIn(order) };
});

/** Such an edge carries a value of the loop's previous turn, so nothing waits for it. */
export const closesCycle = ({ from, to, places }: Topology, edge: number): boolean =>
  places[from[edge]!]! >= places[to[edge]!]!;

/** Whether the node's value comes from outside, so that no part of the graph can make it again. */
export function isGiven(graph: Graph, node: number): boolean {
  const { kind } = graph.nodes[node]!;
  return (
    kind === 'input' || (kind === 'weight' && degreeAt(topologyOf(graph).incoming, node) === 0)
  );
}

/** The names of the stored results that an edge may carry. */
export function carriedBy({ nodes, edges }: Graph, edge: number): readonly string[] {
  const { from, tensor } = edges[edge]!;
  return tensor === undefined ? nodes[from]!.results : [tensor];
}
