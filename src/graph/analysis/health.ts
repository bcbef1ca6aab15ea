// Where in a graph the values are not finite, which of those are only masks, and where the rest began.
import { tensorNamed, type Checkpoint } from '../../model/checkpoint';
import type { Graph } from '../../model/graph';
import { nonFiniteCount, statisticsOf, type Measurements } from '../../model/measurements';
import { hasValues } from '../../model/tensor';
import { edgesAt } from './adjacency';
import { fatesOf, gravityOf, type Fate } from './fate';
import { overflowsOf } from './loss-scaling';
import { isNegativeOnly, looksLikeMask, makesMask, reachingLoss, SOFTMAX_OP } from './masks';
import { whenMeasured } from './memo';
import type { Blemish, Measured, Spot } from './spot';
import { carriedBy, isGiven, topologyOf } from './topology';

export { SOFTMAX_OP, type Spot };

export interface Health {
  /** By node, in running order. */
  readonly spots: ReadonlyMap<number, Spot>;
  /** Names of the tensors whose −Inf is a mask's. */
  readonly masks: ReadonlySet<string>;
  /** By node, for the spots that are no masks. */
  readonly fates: ReadonlyMap<number, Fate>;
  /** Names of the tensors whose NaN or Inf dies out, each with a node at which it does. */
  readonly stops: ReadonlyMap<string, number>;
  /** The spots that come from a GradScaler's routine overflow, and so are dropped with its step. */
  readonly skipped: ReadonlySet<number>;
  /** Whether the scan has yet to reach some of the checkpoint's tensors. */
  readonly pending: boolean;
}

function examine(checkpoint: Checkpoint, measurements: Measurements): Health {
  const { graph, tensors } = checkpoint;
  const spots = new Map<number, Spot>();
  const masks = new Set<string>();
  const stops = new Map<string, number>();
  const skipped = new Set<number>();
  const blank = { spots, masks, stops, skipped, fates: new Map<number, Fate>(), pending: false };
  if (!graph) return blank;

  const faulty = new Map<string, Measured>();
  const waiting = new Set<string>();
  for (const tensor of tensors) {
    const statistics = statisticsOf(measurements, tensor);
    if (statistics && nonFiniteCount(statistics) > 0)
      faulty.set(tensor.name, { tensor, statistics });
    if (!statistics && hasValues(tensor) && !measurements.failures.has(tensor.id))
      waiting.add(tensor.name);
  }
  const health = { ...blank, pending: waiting.size > 0 };
  if (faulty.size === 0) return health;

  function isKnown(name: string): boolean {
    const tensor = tensorNamed(checkpoint, name);
    return tensor !== undefined && statisticsOf(measurements, tensor) !== undefined;
  }

  const { order, incoming, from } = topologyOf(graph);
  // What a node with no stored result may pass on.
  const suspects = new Map<number, number>();
  const masked = new Set<number>();
  for (const node of order) {
    const { op, results, weights = [], mask: declared } = graph.nodes[node]!;
    for (const weight of weights.flatMap((name) => faulty.get(name) ?? []))
      if (looksLikeMask(weight, [op])) masks.add(weight.tensor.name);
    const own = results.flatMap((name) => faulty.get(name) ?? []);
    if (own.length === 0 && results.some(isKnown)) continue;

    const inputs: Blemish[] = [];
    let gap = null as Spot['gap'];
    let suspect: number | undefined;
    let readsMask = false;
    function read(name: string | undefined, source?: number): void {
      const input = name === undefined ? undefined : faulty.get(name);
      if (input) {
        inputs.push({ ...input, node: source });
        readsMask ||= masks.has(input.tensor.name);
      } else if (name !== undefined && waiting.has(name)) gap = 'pending';
      else if (name === undefined || !isKnown(name)) {
        gap ??= 'unstored';
        suspect ??= suspects.get(source ?? -1);
        readsMask ||= masked.has(source ?? -1);
      }
    }
    for (const name of weights) read(name);
    for (const edge of edgesAt(incoming, node)) {
      const names = carriedBy(graph, edge);
      for (const name of names.length > 0 ? names : [undefined]) read(name, from[edge]);
    }

    const fault = inputs.find(({ tensor }) => !masks.has(tensor.name));
    const result = own.find(({ statistics }) => statistics.nan > 0) ?? own[0];
    if (!result) {
      const cause = fault?.node ?? suspect;
      if (cause !== undefined) suspects.set(node, cause);
      else if (readsMask && !SOFTMAX_OP.test(op)) masked.add(node);
      continue;
    }
    const mask =
      (declared === true && own.every(({ statistics }) => isNegativeOnly(statistics))) ||
      (!fault &&
        suspect === undefined &&
        own.every((it) => it.statistics.nan === 0 && makesMask(graph, node, it, readsMask)));
    if (mask) for (const { tensor } of own) masks.add(tensor.name);
    spots.set(node, { ...result, node, mask, inputs, gap, suspect });
  }
  for (const node of reachingLoss(graph, spots)) {
    const spot = spots.get(node);
    if (!spot?.mask) continue;
    spots.set(node, { ...spot, mask: false, leaks: true });
    for (const name of graph.nodes[node]!.results) masks.delete(name);
  }
  const overflows = overflowsOf(checkpoint, graph, measurements, spots);
  const isFaulty = (name: string): boolean => faulty.has(name);
  const fates = fatesOf(checkpoint, graph, spots, overflows, { isFaulty, isKnown });
  for (const [node, fate] of fates) {
    if (typeof fate !== 'number') continue;
    if (overflows.has(node)) skipped.add(node);
    for (const name of graph.nodes[node]!.results) if (faulty.has(name)) stops.set(name, fate);
  }
  return { ...health, fates };
}

export const healthOf = whenMeasured(examine);

export function originKind(graph: Graph, spot: Spot): 'non-finite-origin' | 'nan-origin' | null {
  if (spot.gap === 'pending' || isGiven(graph, spot.node)) return null;
  if (spot.inputs.length === 0) return 'non-finite-origin';
  const makesNan =
    spot.statistics.nan > 0 && spot.inputs.every(({ statistics }) => statistics.nan === 0);
  return makesNan ? 'nan-origin' : null;
}

/** Of the spots with the gravest fate, the first that holds NaN, else the first. Masks are none. */
export function firstFault({ spots, fates }: Health): Spot | undefined {
  let first: Spot | undefined;
  let highest = -1;
  for (const spot of spots.values()) {
    const rank = 2 * gravityOf(fates.get(spot.node)) + Number(spot.statistics.nan > 0);
    if (!spot.mask && rank > highest) [first, highest] = [spot, rank];
  }
  return first;
}
