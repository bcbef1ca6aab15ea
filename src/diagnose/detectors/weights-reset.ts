import { least, range, sum } from 'd3';
import { deltaOf } from '../../model/measurements';
import { sameShape } from '../../model/tensor';
import { unchecked, wanted, type Detector, type Subject } from '../detector';
import { harmAt, hasLearnedBy, lossLevelIn } from '../signals/harm';
import {
  intervalsOf,
  isMatrix,
  placesOf,
  shortfallOf,
  suddennessOf,
  weightsOf,
  type Interval,
} from '../signals/intervals';
import { mayBeEqual, sampledDistance } from '../signals/samples';

export interface WeightsReset {
  readonly kind: 'weights-reset';
  readonly index: number;
  /** `same` as an earlier checkpoint, `near` one by the samples, `fresh`, or gone `back` towards the start. */
  readonly sign: 'same' | 'near' | 'fresh' | 'back';
  readonly earlier?: number;
  readonly interval?: Interval;
}

/** A `final` or `best` that was saved from an earlier checkpoint. */
export interface Copy {
  readonly kind: 'copy';
  readonly index: number;
  readonly earlier: number;
}

/** On a long run, so many earlier checkpoints are tried, evenly spread. */
const MOST_EARLIER = 64;
/** Training moves on. To come this much nearer to an old checkpoint than to the last, it went back. */
const NEARER = 1 / 2;
/** Times the pace of the interval before. */
const UNUSUAL = 1.25;
const SUDDEN = 3;

const fingerprintAt = (subject: Subject, index: number): string =>
  weightsOf(subject)
    .slice(0, 16)
    .map(({ statistics }) => `${statistics[index]?.min} ${statistics[index]?.max}`)
    .join();

function* copies(subject: Subject): ReturnType<Detector<WeightsReset | Copy>> {
  const { run, study } = subject;
  const weights = weightsOf(subject);
  const seen = new Map<string, number>();
  for (const [index, { step, label }] of run.checkpoints.entries()) {
    const key = fingerprintAt(subject, index);
    const earlier = seen.get(key);
    const isLike = (other: number): boolean =>
      weights.every(({ statistics: { [other]: a, [index]: b } }) => a && b && mayBeEqual(a, b));
    if (earlier === undefined || !isLike(earlier)) seen.set(key, index);
    if (earlier === undefined || !isLike(earlier) || isLike(index - 1)) continue;
    const pairs = weights.map(
      ({ track: { tensors } }) => [tensors[earlier]!, tensors[index]!] as const,
    );
    if (!pairs.every(([a, b]) => sameShape(a.shape, b.shape))) continue;
    const deltas = pairs.map((pair) => deltaOf(study.measurements, ...pair));
    yield* pairs.filter((_, at) => !deltas[at]).map((pair) => wanted(...pair));
    if (!deltas.every((delta) => delta?.changedElements === 0)) continue;
    const goesOn =
      step !== null &&
      placesOf(subject).includes(index) &&
      /\d/.test(label) &&
      !/final|best/i.test(label);
    yield goesOn
      ? { kind: 'weights-reset', index, sign: 'same', earlier }
      : { kind: 'copy', index, earlier };
  }
}

/** Most matrices have nothing in common with what they were, and are no larger, as a blow-up's are. */
function isFresh(subject: Subject, { index }: Interval): boolean {
  const matrices = weightsOf(subject).filter(
    (it) => isMatrix(it) && it.deltas[index]?.changedElements,
  );
  const unrelated = matrices.filter(({ deltas, statistics }) => {
    const { cosine, normBefore } = deltas[index]!;
    const ratio = (statistics[index]?.l2 ?? 0) / normBefore;
    return cosine !== null && cosine < 1 / 2 && ratio < 1.2 && ratio > 0.1;
  });
  return sum(unrelated, ({ count }) => count) > sum(matrices, ({ count }) => count) / 2;
}

function resetIn(
  subject: Subject,
  interval: Interval,
  before: Interval | undefined,
): WeightsReset | undefined {
  const { index, normBefore, normAfter, move } = interval;
  const found = { kind: 'weights-reset', index, interval } as const;
  const step = sampledDistance(subject, index - 1, index);
  const suddenness = suddennessOf(subject, interval);
  const candidates =
    (suddenness ?? 0) > UNUSUAL ? range(0, index - 1, Math.ceil(index / MOST_EARLIER)) : [];
  const earlier = least(candidates, (at) => sampledDistance(subject, at, index));
  const distance = earlier === undefined ? NaN : sampledDistance(subject, earlier, index);
  // Going back after a blow-up is the cure, and no fault.
  if (before && before.move >= 1) return undefined;
  if (distance < NEARER * step) return { ...found, sign: 'near', earlier };
  const hasShrunk = normAfter < normBefore;
  if ((suddenness === undefined ? hasShrunk : suddenness > UNUSUAL) && isFresh(subject, interval))
    return { ...found, sign: 'fresh' };

  // From the same seed the weights share their start with the lost ones, so they only fall back.
  const next = intervalsOf(subject).find((it) => it.index > index);
  const growth = Math.abs(
    before ? before.normAfter - before.normBefore : (next?.normAfter ?? NaN) - normAfter,
  );
  const isSudden =
    suddenness === undefined
      ? !!next && move > SUDDEN * next.move && next.normAfter > normAfter
      : suddenness >= SUDDEN;
  if (!isSudden || normBefore - normAfter < Math.max(growth, (move * normBefore) / 10))
    return undefined;
  // A fresh model learns again. One whose data went bad shrinks too, and stays lost.
  const [level, last] = [index, subject.run.checkpoints.length - 1].map((at) =>
    lossLevelIn(subject, at),
  );
  const lost = (level ?? NaN) - (lossLevelIn(subject, index - 1) ?? NaN);
  // A loss that is still no better than the run's first has learnt nothing again.
  const isAtStart = hasLearnedBy(subject, index - 1) && last! >= lossLevelIn(subject, 0)!;
  const staysLost =
    normAfter > (3 / 4) * normBefore &&
    harmAt(subject, index) === 'lasting' &&
    (!next || level! - last! < lost / 3 || isAtStart);
  return staysLost || harmAt(subject, index) === 'improved'
    ? undefined
    : { ...found, sign: 'back' };
}

export const weightsReset: Detector<WeightsReset | Copy> = function* (subject) {
  const shortfall = shortfallOf(subject, 2);
  if (shortfall) yield unchecked('weights-reset', shortfall);
  if (weightsOf(subject).length === 0) return;
  const exact = [...copies(subject)];
  yield* exact;
  const intervals = intervalsOf(subject).filter(({ move }) => move > 0);
  // Models that are numbered by fold or by seed have nothing in common, and are no run.
  if (intervals.length > 1 && intervals.every((it) => isFresh(subject, it))) return;
  for (const [at, interval] of intervals.entries()) {
    const { label } = subject.run.checkpoints[interval.index]!;
    const isTold =
      exact.some((it) => 'index' in it && it.index === interval.index) || /final|best/i.test(label);
    const reset = !isTold && resetIn(subject, interval, intervals[at - 1]);
    if (reset) yield reset;
  }
};
