// The second step: an order within each rank that lets few links cross.
import type { Segment, Vertex } from './layers';

const SWEEPS = 6;
/** Swapping neighbours takes time by the square of their links. */
const MAX_SWAP_WORK = 400;

/** Where a link meets a vertex, on the scale of `order`. */
const meeting = (vertex: Vertex, x: number): number =>
  vertex.order + x / (2 * (vertex.left + vertex.right) + 1);
const top = ({ upper, upperX }: Segment): number => meeting(upper, upperX);
const foot = ({ lower, lowerX }: Segment): number => meeting(lower, lowerX);

function renumber(layer: readonly Vertex[]): void {
  layer.forEach((vertex, order) => (vertex.order = order));
}

/** Counts the pairs that are out of order at their feet, with a Fenwick tree. */
function crossingsBelow(layer: readonly Vertex[]): number {
  const segments = layer.flatMap(({ downs }) => downs);
  if (segments.length < 2) return 0;
  segments.sort((a, b) => top(a) - top(b) || foot(a) - foot(b));
  const byFoot = segments
    .map((_, at) => at)
    .sort((a, b) => foot(segments[a]!) - foot(segments[b]!));
  const seen = new Int32Array(segments.length + 1);
  let crossings = 0;
  byFoot.forEach((at, earlier) => {
    crossings += earlier;
    for (let bit = at + 1; bit > 0; bit -= bit & -bit) crossings -= seen[bit]!;
    for (let bit = at + 1; bit < seen.length; bit += bit & -bit) seen[bit]!++;
  });
  return crossings;
}

/** Depth first from the top, boxes before lanes, so that skip edges start out at the right. */
function orderByDescent(layers: Vertex[][], alsoClimbs: boolean): void {
  const stack = layers
    .flat()
    .filter(({ ups }) => ups.length === 0)
    .reverse();
  const seen = new Set<Vertex>();
  for (const layer of layers) layer.length = 0;
  for (let vertex = stack.pop(); vertex; vertex = stack.pop()) {
    if (seen.has(vertex)) continue;
    seen.add(vertex);
    vertex.order = layers[vertex.rank]!.push(vertex) - 1;
    const next = vertex.downs.toSorted(
      (a, b) => a.upperX - b.upperX || Number(a.lower.isLane) - Number(b.lower.isLane),
    );
    if (alsoClimbs) for (const { upper } of vertex.ups) stack.push(upper);
    for (const { lower } of next.reverse()) stack.push(lower);
  }
}

/** Vertices with no link on that side keep their places. */
function sortByNeighbours(layer: Vertex[], side: 'ups' | 'downs'): void {
  const end = side === 'ups' ? top : foot;
  const linked = layer
    .filter((vertex) => vertex[side].length > 0)
    .map((vertex) => {
      const total = vertex[side].reduce((sum, segment) => sum + end(segment), 0);
      return { vertex, mean: total / vertex[side].length };
    })
    .sort((a, b) => b.mean - a.mean || b.vertex.order - a.vertex.order);
  layer.forEach((vertex, at) => {
    if (vertex[side].length > 0) layer[at] = linked.pop()!.vertex;
  });
  renumber(layer);
}

/** How many fewer links would cross if two neighbours changed places. */
function gainOfSwap(left: Vertex, right: Vertex): number {
  if (left.ups.length * right.ups.length + left.downs.length * right.downs.length > MAX_SWAP_WORK)
    return 0;
  let gain = 0;
  for (const a of left.ups) for (const b of right.ups) gain += Math.sign(top(a) - top(b));
  for (const a of left.downs) for (const b of right.downs) gain += Math.sign(foot(a) - foot(b));
  return gain;
}

function swapNeighbours(layer: Vertex[], leastGain: number): void {
  for (let at = 1; at < layer.length; at++) {
    const [left, right] = [layer[at - 1]!, layer[at]!];
    if (gainOfSwap(left, right) < leastGain) continue;
    [layer[at - 1], layer[at]] = [right, left];
    [left.order, right.order] = [at, at - 1];
  }
}

export function order(layers: Vertex[][]): void {
  let fewest = Infinity;
  let best = layers;
  function keepIfBest(): void {
    const crossings = layers.reduce((sum, layer) => sum + crossingsBelow(layer), 0);
    if (crossings < fewest) [fewest, best] = [crossings, layers.map((layer) => [...layer])];
  }
  for (const alsoClimbs of [false, true]) {
    if (fewest === 0) break;
    orderByDescent(layers, alsoClimbs);
    keepIfBest();
    for (let sweep = 0; sweep < SWEEPS && fewest > 0; sweep++) {
      const isDownward = sweep % 2 === 0;
      for (const layer of isDownward ? layers : layers.toReversed()) {
        sortByNeighbours(layer, isDownward ? 'ups' : 'downs');
        // Even swaps, now and then, lead out of a dead end.
        if (sweep % 4 >= 2) swapNeighbours(layer, 0);
      }
      for (const layer of layers) swapNeighbours(layer, 1);
      keepIfBest();
    }
  }
  best.forEach((layer, rank) => renumber((layers[rank] = layer)));
}
