/** Edges sorted by one of their ends: those of node `n` are `edges[starts[n]..starts[n + 1]]`. */
export interface EdgeIndex {
  readonly starts: Int32Array;
  readonly edges: Int32Array;
}

/** A graph in flat arrays, which stay light at a million nodes. */
export interface Adjacency {
  readonly count: number;
  readonly from: Int32Array;
  readonly to: Int32Array;
  readonly outgoing: EdgeIndex;
  readonly incoming: EdgeIndex;
}

export function indexBy(count: number, ends: Int32Array): EdgeIndex {
  const starts = new Int32Array(count + 1);
  for (let edge = 0; edge < ends.length; edge++) starts[ends[edge]! + 1]!++;
  for (let node = 0; node < count; node++) starts[node + 1]! += starts[node]!;
  const next = starts.slice();
  const edges = new Int32Array(ends.length);
  for (let edge = 0; edge < ends.length; edge++) edges[next[ends[edge]!]!++] = edge;
  return { starts, edges };
}

export function adjacencyOf(count: number, from: Int32Array, to: Int32Array): Adjacency {
  return { count, from, to, outgoing: indexBy(count, from), incoming: indexBy(count, to) };
}

export const edgesAt = ({ starts, edges }: EdgeIndex, node: number): Int32Array =>
  edges.subarray(starts[node], starts[node + 1]);

export const degreeAt = ({ starts }: EdgeIndex, node: number): number =>
  starts[node + 1]! - starts[node]!;

/** A depth-first walk without recursion: every node, after those that its followed edges lead to. */
function postorder(
  { starts, edges }: EdgeIndex,
  ends: Int32Array,
  roots: Iterable<number>,
  follows: (edge: number) => boolean,
): Int32Array {
  const order = new Int32Array(starts.length - 1);
  const seen = new Uint8Array(order.length);
  const cursor = starts.slice();
  let filled = 0;
  for (const root of roots) {
    const path = seen[root] ? [] : [root];
    seen[root] = 1;
    while (path.length > 0) {
      const node = path.at(-1)!;
      if (cursor[node] === starts[node + 1]) {
        order[filled++] = path.pop()!;
        continue;
      }
      const edge = edges[cursor[node]!++]!;
      if (seen[ends[edge]!] || !follows(edge)) continue;
      seen[ends[edge]!] = 1;
      path.push(ends[edge]!);
    }
  }
  return order;
}

/**
 * Each node after all that it reads, in the file's order where that allows. Only an edge that closes
 * a cycle points backward. Cycles are entered where values enter them.
 */
export function runningOrder({ count, from, to, outgoing, incoming }: Adjacency): Int32Array {
  const nodes = new Int32Array(count).map((_, node) => node);
  if (from.every((source, edge) => source < to[edge]!)) return nodes;
  const sources = nodes.filter((node) => degreeAt(incoming, node) === 0);
  const finish = placesIn(postorder(outgoing, to, [...sources, ...nodes], () => true));
  return postorder(incoming, from, nodes, (edge) => finish[from[edge]!]! > finish[to[edge]!]!);
}

/** Where each item stands in an order. */
export function placesIn(order: Int32Array): Int32Array {
  const places = new Int32Array(order.length);
  for (let place = 0; place < order.length; place++) places[order[place]!] = place;
  return places;
}

export type Direction = 'upstream' | 'downstream';

/** For each node, the fewest edges between it and `start` in that direction; −1 for none. */
export function distancesFrom(graph: Adjacency, start: number, direction: Direction): Int32Array {
  const [{ starts, edges }, ends] =
    direction === 'upstream' ? [graph.incoming, graph.from] : [graph.outgoing, graph.to];
  const distances = new Int32Array(graph.count).fill(-1);
  distances[start] = 0;
  const queue = [start];
  for (const node of queue) {
    for (let at = starts[node]!; at < starts[node + 1]!; at++) {
      const next = ends[edges[at]!]!;
      if (distances[next]! >= 0) continue;
      distances[next] = distances[node]! + 1;
      queue.push(next);
    }
  }
  return distances;
}
