import { group, median, pairs } from 'd3';
import { classOf } from '../../model/classes';
import type { Tensor } from '../../model/tensor';
import { unchecked, type Detector, type Subject } from '../detector';
import { lossOf, rateRiseOf, storedLossOf, type RateRise } from '../signals/curves';
import { lossLevelIn } from '../signals/harm';
import {
  intervalsOf,
  isMatrix,
  placesOf,
  shortfallOf,
  weightsOf,
  type Member,
} from '../signals/intervals';

export interface Grower {
  readonly tensor: Tensor;
  /** With this, the figures are the product of both norms, which bounds the attention logits. */
  readonly key?: Tensor;
  readonly from: number;
  readonly to: number;
}

export interface Growth {
  readonly kind: 'growth';
  /** The first checkpoint at which it can be told, and the one from which the figures run. */
  readonly index: number;
  readonly since: number;
  readonly until: number;
  /** The fastest first. */
  readonly growers: readonly Grower[];
  /** Whether it goes on to the last checkpoint that is finite. */
  readonly isOngoing: boolean;
  readonly rate?: RateRise;
}

interface Gauge {
  readonly members: readonly [Member, Member?];
  readonly normAt: (index: number) => number;
}

const QUERY = /(?<=^|[./_])w?q(?:uery)?(?=[./_]|$)/;

function gaugesOf(subject: Subject): Gauge[] {
  // What starts at zero grows with the square of time through any warm-up.
  const matrices = weightsOf(subject).filter(
    (it) => isMatrix(it) && classOf(it.tensor).kind === 'weight',
  );
  const least = (median(matrices, ({ count }) => count) ?? 0) / 10;
  const large = matrices.filter(({ count }) => count >= least);
  const named = group(large, ({ tensor }) => tensor.name);
  const normOf = ({ statistics }: Member, index: number): number => statistics[index]?.l2 ?? NaN;
  return large.flatMap((member): Gauge[] => {
    const { name } = member.tensor;
    const keyName = name.replace(QUERY, (query) => query.replace('query', 'key').replace('q', 'k'));
    const key = keyName === name ? undefined : named.get(keyName)?.[0];
    const own: Gauge = { members: [member], normAt: (index) => normOf(member, index) };
    return key
      ? [
          own,
          { members: [member, key], normAt: (index) => normOf(member, index) * normOf(key, index) },
        ]
      : [own];
  });
}

/**
 * Noise grows a norm with the root of time, and a steady drift in proportion to it. Only a feedback
 * makes it grow faster than time itself, and by more in each interval than in the one before.
 */
function isRunaway(
  { members, normAt }: Gauge,
  places: readonly number[],
  steps: readonly number[],
): boolean {
  const legs = pairs([...places.keys()], (a, b) => {
    const [from, to] = [normAt(places[a]!), normAt(places[b]!)];
    const power = Math.log(to / from) / Math.log(steps[b]! / steps[a]!) / Math.sqrt(members.length);
    return { power, slope: (to - from) / (steps[b]! - steps[a]!) };
  });
  const quickens = legs[0]!.slope > 0 && pairs(legs).every(([a, b]) => b.slope > a.slope);
  // Two intervals show less than three, so both must be fast.
  return quickens && legs.slice(legs.length > 2 ? -1 : 0).every(({ power }) => power > 1);
}

/** A warm-up grows the weights faster and faster too, but the loss pays for that. */
function isLearning(subject: Subject, places: readonly number[]): boolean {
  const loss = lossOf(subject);
  const [before, after] = places
    .slice(-3)
    .filter((_, at) => at !== 1)
    .map((index) => lossLevelIn(subject, index));
  if (!loss || before === undefined || after === undefined) return false;
  return before - after > (Math.max(loss.values[0]!, before) - after) / 4;
}

export const growth: Detector<Growth> = function* (subject) {
  const shortfall = shortfallOf(subject, 3);
  if (shortfall) return yield unchecked('growth', shortfall);
  const { checkpoints } = subject.run;
  const ends = new Set(intervalsOf(subject).map(({ index }) => index));
  const places = placesOf(subject).filter((index, at) => at === 0 || ends.has(index));
  // Epochs may be counted from 0, and the first is saved at its end.
  const stepAt = (index: number): number =>
    Number(checkpoints[index]!.step) +
    Number(checkpoints[index]!.stepUnit === 'epoch' && checkpoints[places[0]!]!.step === 0);
  const gauges = gaugesOf(subject);
  const width = Math.min(places.length, 4);
  const windows = places.slice(width - 1).map((_, start) => {
    const window = places.slice(start, start + width);
    const steps = window.map(stepAt);
    const isRising = width > 2 && pairs(steps).every(([a, b]) => b > a);
    const runaway = isRising ? gauges.filter((gauge) => isRunaway(gauge, window, steps)) : [];
    return { window, runaway: runaway.length > 0 && !isLearning(subject, window) ? runaway : [] };
  });
  const last = windows.findLastIndex(({ runaway }) => runaway.length > 0);
  if (last < 0) return;
  const first = windows.findLastIndex(({ runaway }, at) => at < last && runaway.length === 0) + 1;
  const [since, until] = [windows[first]!.window[1]!, windows[last]!.window.at(-1)!];
  const growers = windows[last]!.runaway.map(({ members: [member, key], normAt }) => ({
    tensor: member.tensor,
    key: key?.tensor,
    from: normAt(since),
    to: normAt(until),
  })).sort((a, b) => b.to / b.from - a.to / a.from);
  yield {
    kind: 'growth',
    index: windows[first]!.window.at(-1)!,
    since,
    until,
    growers,
    isOngoing: last === windows.length - 1,
    rate: rateRiseOf(subject, storedLossOf(subject), since, until),
  };
};
