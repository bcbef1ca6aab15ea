// Which infinities of a graph were put there on purpose, and which of those got further than meant.
import type { Graph } from '../../model/graph';
import type { Statistics } from '../../model/measurements';
import type { Tensor } from '../../model/tensor';
import { degreeAt, edgesAt } from './adjacency';
import type { Measured, Spot } from './spot';
import { isGiven, topologyOf } from './topology';

const MASKING_OP = /mask|where|tri[lu]|full|fill|constant|scalar_?tensor|pad/i;
/** To these, an infinity means that there is no bound. */
const BOUNDING_OP = /clamp|clip|^(min|max)(imum)?$/i;
const MASK_NAME = /mask|causal|attn_bias/i;
const PRODUCT_OP = /mm$|matmul|linear|conv|einsum/i;
const LOSS_OP = /mean|sum$|loss|entropy|kl_div/i;
export const SOFTMAX_OP = /softmax|logsumexp|attention/i;

export const isNegativeOnly = ({ nan, posInf, negInf }: Statistics): boolean =>
  negInf > 0 && nan + posInf === 0;

const isScalar = ({ shape }: Tensor): boolean => shape.every((size) => size === 1);

function readersOf(graph: Graph, node: number): string[] {
  const { outgoing, to } = topologyOf(graph);
  return Array.from(edgesAt(outgoing, node), (edge) => graph.nodes[to[edge]!]!.op);
}

/** Of a stored value that these operations read. +Inf masks where a minimum follows. */
export function looksLikeMask({ tensor, statistics }: Measured, readers: string[]): boolean {
  if (!isNegativeOnly(statistics)) {
    const fills = (op: string): boolean => MASKING_OP.test(op) || BOUNDING_OP.test(op);
    return statistics.nan === 0 && isScalar(tensor) && readers.length > 0 && readers.every(fills);
  }
  const isTwoValued = statistics.min === 0 && statistics.max === 0;
  return isTwoValued || MASK_NAME.test(tensor.name) || isScalar(tensor);
}

/** Of a node that reads nothing faulty, and whose result holds infinities and no NaN. */
export function makesMask(
  graph: Graph,
  node: number,
  result: Measured,
  readsMask: boolean,
): boolean {
  const { op, name, attributes } = graph.nodes[node]!;
  const readers = readersOf(graph, node);
  if (!isNegativeOnly(result.statistics)) {
    const isToldTo = readsMask || [...(attributes?.values() ?? [])].includes('inf');
    if (isToldTo && (MASKING_OP.test(op) || op === 'setitem')) return true;
    return degreeAt(topologyOf(graph).incoming, node) === 0 && looksLikeMask(result, readers);
  }
  if (readsMask || MASKING_OP.test(op) || MASK_NAME.test(name)) return true;
  if (readers.some((reader) => SOFTMAX_OP.test(reader)) && !PRODUCT_OP.test(op)) return true;
  // What an operator computed, such as the logarithm of zeros and ones, only looks like a mask.
  return isGiven(graph, node) && looksLikeMask(result, readers);
}

/** The spots that lead to an infinite loss. A mask among them is a fault like any other. */
export function reachingLoss(graph: Graph, spots: ReadonlyMap<number, Spot>): Set<number> {
  const reaching = new Set<number>();
  for (const { node, tensor, statistics, inputs } of [...spots.values()].reverse()) {
    if (statistics.nan > 0) continue;
    const isLoss =
      (isScalar(tensor) && LOSS_OP.test(graph.nodes[node]!.op)) ||
      readersOf(graph, node).includes('backward');
    if (isLoss) reaching.add(node);
    if (!reaching.has(node)) continue;
    for (const input of inputs) if (input.node !== undefined) reaching.add(input.node);
  }
  return reaching;
}
