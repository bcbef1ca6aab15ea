// What a summary without values may say of a tensor, so that neither weights nor tokens can be rebuilt.
import { classOf, lastPartOf } from '../../model/classes';
import { isDetailList, isDetailMap, type Detail, type DetailMap } from '../../model/detail';
import { DTYPES, isDType } from '../../model/dtypes';
import type { Graph, GraphNode } from '../../model/graph';
import type { Delta, Statistics } from '../../model/measurements';
import type { Portrait } from '../../model/portrait';
import { countOf, type Tensor } from '../../model/tensor';
import { plural } from '../../model/wording';

/** The five figures are five equations, which fewer values than this all but solve. */
const FEWEST_VALUES = 8;
/** A weight's picture has one bin for this many values or more. */
const WEIGHTS_PER_BIN = 16;
/** A row of activations tells its token to whoever has the model, so their pictures are far coarser. */
const ACTIVATIONS = { perBin: 64, mostBins: 64 };
const FEWEST_BINS = 4;

const isActivation = ({ role }: Tensor): boolean => role === 'input' || role === 'result';
const isInteger = ({ dtype }: Tensor): boolean => isDType(dtype) && DTYPES[dtype].kind === 'int';

/** A step, a loss, a score: one number that tells of the run, and is no part of the model. */
function isFigure(tensor: Tensor): boolean {
  if (countOf(tensor.shape) !== 1) return false;
  if (isActivation(tensor)) return tensor.role === 'result' && !isInteger(tensor);
  const found = classOf(tensor);
  if (found.kind === 'slot') return found.slot === 'count';
  if (found.kind === 'metric' || found.kind === 'state') return true;
  return isInteger(tensor) || /^(?:loss|lr|(?:global_)?step|epoch)$/.test(lastPartOf(tensor.name));
}

const isWithheld = (tensor: Tensor): boolean =>
  !isFigure(tensor) &&
  (countOf(tensor.shape) < FEWEST_VALUES || (isActivation(tensor) && isInteger(tensor)));

export function pooledStatistics(tensor: Tensor, statistics: Statistics): Statistics {
  if (isFigure(tensor)) return statistics;
  // `typical` is one of the sample's values.
  if (!isWithheld(tensor)) return { ...statistics, head: [], typical: undefined };
  const { nan, posInf, negInf, zeros } = statistics;
  const none = { min: null, max: null, mean: null, std: null, l2: null };
  return { nan, posInf, negInf, zeros, ...none, head: [], withheld: true };
}

/** The ratios stay. The norm, which weighs the tensor among others, goes to a power of two. */
export function pooledDelta(tensor: Tensor, delta: Delta): Delta {
  if (!isWithheld(tensor)) return delta;
  const coarse = (size: number): number => 2 ** Math.round(Math.log2(size));
  const normBefore = coarse(delta.normBefore);
  const distance = delta.relL2 === null ? coarse(delta.distance) : delta.relL2 * normBefore;
  return { ...delta, maxAbs: null, normBefore, distance };
}

/** The most bins that its picture may have; 0 for no portrait. Wide integers may be tokens, whose histogram is their text's words. */
export function pooledBins(tensor: Tensor): number {
  const count = countOf(tensor.shape);
  if (isInteger(tensor) && (isActivation(tensor) || classOf(tensor).kind !== 'weight')) return 0;
  const bins = isActivation(tensor)
    ? Math.min(count / ACTIVATIONS.perBin, ACTIVATIONS.mostBins)
    : count / WEIGHTS_PER_BIN;
  return bins < FEWEST_BINS ? 0 : Math.floor(bins);
}

/** Also for one that came in another summary, which may be finer. An input may be tokens cast to floats. */
export function pooledPortrait(tensor: Tensor, { histogram, overview }: Portrait): Portrait {
  const bins = pooledBins(tensor);
  return {
    histogram: bins > 0 && tensor.role !== 'input' ? histogram : undefined,
    overview: overview && overview.codes.length <= bins ? overview : undefined,
  };
}

const HOLDS_VALUES =
  /(?:^|[._])(?:weights?|bias(?:es)?|kernel|coef(?:ficient)?s?|intercepts?|inputs?|labels|tokens|(?:input|label|target|prompt)_ids)_?$/i;
const IS_LOGGED = /loss|acc|lr|rate|score|metric|hist|time|norm|factor|ratio/i;
/** How the readers show a list or bytes too long to list. */
const FIRST_VALUES = /^([\d×,]+ (?:numbers|bytes?)): .*/s;

function numbersIn(detail: Detail): (number | bigint)[] | undefined {
  if (typeof detail === 'number' || typeof detail === 'bigint') return [detail];
  if (!isDetailList(detail)) return undefined;
  // A long attribute ends in a count of the rest.
  const items = detail.filter((item) => typeof item !== 'string' || !item.startsWith('…'));
  const numbers = items.map(numbersIn);
  return numbers.every((part) => part !== undefined) ? numbers.flat() : undefined;
}

/** Lists of numbers among the settings may be weights or tokens that were saved as no tensor. */
function pooledDetail(detail: Detail, key: string, mostFloats: number): Detail {
  if (typeof detail === 'string') return detail.replace(FIRST_VALUES, '$1');
  if (isDetailMap(detail)) return pooledDetails(detail, mostFloats);
  if (!isDetailList(detail)) return detail;
  const numbers = numbersIn(detail);
  if (!numbers) return detail.map((item) => pooledDetail(item, key, mostFloats));
  const areFloats = numbers.some((number) => typeof number === 'number' && number % 1 !== 0);
  const areValues = areFloats
    ? (numbers.length > mostFloats && !IS_LOGGED.test(key)) || HOLDS_VALUES.test(key)
    : numbers.length > 2 && HOLDS_VALUES.test(key);
  return areValues ? `${plural(numbers.length, 'number')}, left out` : detail;
}

export const pooledDetails = (details: DetailMap, mostFloats = FEWEST_VALUES): DetailMap =>
  new Map([...details].map(([key, value]) => [key, pooledDetail(value, key, mostFloats)]));

/** The recorder writes a call's arguments as text: those of `torch.tensor([…])` and `table[[…]]` are data. */
function recordedArgument({ op }: GraphNode, key: string, text: Detail): Detail {
  if (typeof text !== 'string' || !/^(?:arg\d+|data|obj)$/.test(key)) return text;
  if (/tensor$|asarray/i.test(op)) return '…';
  return /[gs]etitem/.test(op) ? text.replace(/\[-?\d[\d\s,.e-]*\]/g, '[…]') : text;
}

function pooledNode(node: GraphNode): GraphNode {
  const { attributes, subgraphs, recorded } = node;
  const own = [...(attributes ?? [])].map(
    ([key, value]) => [key, recorded ? recordedArgument(node, key, value) : value] as const,
  );
  return {
    ...node,
    attributes: attributes && pooledDetails(new Map(own), 1),
    subgraphs: subgraphs?.map(({ name, graph }) => ({ name, graph: pooledGraph(graph) })),
  };
}

export const pooledGraph = (graph: Graph): Graph => ({
  ...graph,
  nodes: graph.nodes.map(pooledNode),
});
