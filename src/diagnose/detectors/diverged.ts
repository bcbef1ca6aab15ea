import { greatest, sum } from 'd3';
import type { Series } from '../../model/series';
import { unchecked, type Detector, type Subject } from '../detector';
import {
  evaluationOf,
  firstFrom,
  isAdversarial,
  lossOf,
  rateRiseOf,
  storedLossOf,
  type Loss,
  type RateRise,
} from '../signals/curves';
import { isAbrupt, riseAfter } from '../signals/evaluation';
import { excursionOf, isDense, type Excursion } from '../signals/excursion';
import { harmAt } from '../signals/harm';
import {
  intervalAt,
  intervalsOf,
  paceAgainst,
  placesOf,
  shortfallOf,
  suddennessOf,
  weightsOf,
  type Interval,
} from '../signals/intervals';

export type Diverged = {
  readonly kind: 'diverged';
  /** Undefined where the log runs on past the last checkpoint, or cannot be laid beside them. */
  readonly index?: number;
  /** The first checkpoint that is not known to be from before it; undefined where that cannot be told. */
  readonly onset?: number;
  readonly rate?: RateRise;
  readonly interval?: Interval;
} & (
  | {
      readonly sign: 'loss';
      readonly log?: Series;
      /** On the log's axis, or else places of checkpoints. */
      readonly between: readonly [number, number];
      readonly excursion: Excursion;
    }
  | { readonly sign: 'weights'; readonly interval: Interval }
);

/** The first steps from a small initialisation can multiply the weights a few times, and no more. */
const MANY_NORMS = 5;
const MANY_NORMS_AT_FIRST = 20;
/** A real rise in the loss brings larger gradients, and so a faster pace. */
const QUICKENING = 2;

/** Up to its first NaN, which another detector tells of. */
function finitePart({ steps, values }: Loss): { steps: number[]; values: number[] } {
  const kept = Array.from(values, (_, at) => at).filter((at) => Number.isFinite(values[at]));
  return { steps: kept.map((at) => steps[at]!), values: kept.map((at) => values[at]!) };
}

function isBorneOut(subject: Subject, index: number, leastMove: number): boolean {
  const intervals = intervalsOf(subject);
  return intervals.some((interval, at) => {
    if (interval.index < index - 1 || interval.index > index + 1) return false;
    const next = intervals[at + 1];
    const pace =
      suddennessOf(subject, interval) ?? (next && paceAgainst(interval, next) / QUICKENING);
    return interval.move >= 1 / 2 || ((pace ?? 0) >= QUICKENING && interval.move >= leastMove);
  });
}

/** Whether an evaluation loss rose by more than overfitting. `between` is on its own axis. */
function isNoOverfitting(
  subject: Subject,
  evaluation: Loss,
  isSudden: boolean,
  between: readonly [number, number],
): boolean {
  const training = lossOf(subject)!;
  if (isAdversarial(subject)) return false;
  if (training.log?.kind === 'eval-loss') return isSudden;
  const placeOf = (step: number): number =>
    training.log?.unit === evaluation.log!.unit
      ? step
      : (training.positions[firstFrom(evaluation, step) ?? -1] ?? NaN);
  const [from, to] = between.map(placeOf) as [number, number];
  const rise = training.mustFall && !Number.isNaN(from + to) && riseAfter(training, [from, to]);
  return rise === 'good' || (rise === 'at once' && isSudden);
}

/**
 * A dense curve shows its own noise. A few losses of single batches may differ a hundredfold in a
 * sound run, so they count where the weights bear them out, or where they are past all excuse.
 */
function isConvincing(
  subject: Subject,
  loss: Loss,
  found: Excursion,
  index: number,
  endsInNan: boolean,
): boolean {
  const { start, base, peak, end, ceiling, recent, pointsBefore, pointsAfter } = found;
  const times = (factor: number): boolean =>
    end - ceiling > (factor - 1) * Math.abs(ceiling) && end - ceiling > 1;
  if (!loss.mustFall) return times(20);
  if (times(5)) return true;
  if (isDense(loss.values) && pointsBefore >= 8) return true;
  if (peak - recent < Math.abs(recent) / 2) return false;
  const hasLearned = pointsBefore >= 3 && start - base > Math.abs(start) / 2;
  const isLasting = pointsAfter >= 2 && (hasLearned ? end - base > (start - base) / 2 : times(1.5));
  // A schedule that restarts quickens the pace too, so a rise that noise could make needs a large move.
  const isSteep = peak - recent > 4 * Math.abs(recent);
  return isLasting || endsInNan || isBorneOut(subject, index, isSteep ? 0 : 1 / 4);
}

/** Whether a checkpoint between two points of the log was saved before the trouble. */
function isCalm(subject: Subject, index: number): boolean {
  const [interval, next] = [index, index + 1].map((at) =>
    intervalsOf(subject).find((it) => it.index === at),
  );
  return (
    !!interval &&
    !!next &&
    (suddennessOf(subject, interval) ?? 1) < QUICKENING &&
    paceAgainst(next, interval) > QUICKENING
  );
}

/** Where a log of steps cannot be laid beside checkpoints of epochs, the weights may still show it. */
function mostSudden(subject: Subject): number | undefined {
  const sudden = greatest(intervalsOf(subject), (it) => suddennessOf(subject, it) ?? 0);
  return sudden && (suddennessOf(subject, sudden) ?? 0) >= QUICKENING ? sudden.index : undefined;
}

function byLoss(subject: Subject, loss: Loss): Diverged | undefined {
  const { steps, values } = finitePart(loss);
  const excursion = values.length > 1 && excursionOf(values);
  if (!excursion) return undefined;
  const between = [steps[excursion.last]!, steps[excursion.first]!] as const;
  // Lightning logs a step under the number before it.
  let index = firstFrom(
    loss,
    Math.min(between[0] + (loss.log?.unit === 'step' ? 2 : 1), between[1]),
  );
  if (index !== undefined && loss.positions[index]! < between[1] && isCalm(subject, index)) index++;
  const endsInNan = !Number.isFinite(loss.values[loss.values.length - 1]);
  const count = subject.run.checkpoints.length;
  const isFault =
    (loss === lossOf(subject) &&
      isConvincing(subject, loss, excursion, index ?? count, endsInNan)) ||
    (loss.log?.kind === 'eval-loss' &&
      isNoOverfitting(subject, loss, isAbrupt(values, excursion), between));
  if (!isFault) return undefined;

  // A mean over an epoch hardly shows a blow at its end, though the weights saved after it do.
  const [before, interval] = [-1, 0].map((back) =>
    intervalsOf(subject).find((it) => it.index === index! + back),
  );
  const isBlow =
    before &&
    (suddennessOf(subject, before) ?? 0) >= 10 &&
    (!interval || before.move > interval.move);
  if (isBlow && !loss.log && harmAt(subject, before.index) !== 'improved') index = before.index;
  const isPlaced = loss.positions.some(Number.isFinite);
  if (!isPlaced) index = mostSudden(subject);
  return {
    kind: 'diverged',
    sign: 'loss',
    index,
    onset: index ?? (isPlaced ? count : undefined),
    log: loss.log,
    between,
    excursion,
    rate: rateRiseOf(subject, loss, steps[excursion.best]!, between[1]),
    interval: intervalsOf(subject).find((it) => it.index === index),
  };
}

/** One small tensor that explodes is a jump, and does not speak for the model. */
function isWidespread(subject: Subject, index: number): boolean {
  const moving = weightsOf(subject).filter(({ deltas }) => deltas[index]?.changedElements);
  const blown = moving.filter(({ deltas }) => (deltas[index]!.relL2 ?? 0) >= 1);
  return sum(blown, ({ count }) => count) >= sum(moving, ({ count }) => count) / 10;
}

function byWeights(subject: Subject): Diverged | undefined {
  const { checkpoints } = subject.run;
  const isPair = checkpoints.length === 2 && placesOf(subject).length === 0;
  const intervals = isPair ? [intervalAt(subject, 1) ?? []].flat() : intervalsOf(subject);
  const isEarly = ({ index, steps }: Interval): boolean =>
    steps === null || Number(checkpoints[index - 1]!.step) < steps / 2;
  const blown = intervals.findIndex(
    (interval) =>
      interval.move >= (isEarly(interval) ? MANY_NORMS_AT_FIRST : MANY_NORMS) &&
      isWidespread(subject, interval.index),
  );
  if (blown < 0) return undefined;
  // It may have taken several intervals to gather that pace.
  let first = blown;
  while (
    first > 0 &&
    intervals[first - 1]!.move >= 1 &&
    (suddennessOf(subject, intervals[first - 1]!) ?? 0) > 1
  )
    first--;
  const { index } = intervals[first]!;
  const rate = rateRiseOf(subject, storedLossOf(subject), index - 1, intervals[blown]!.index);
  return {
    kind: 'diverged',
    sign: 'weights',
    index,
    onset: index,
    interval: intervals[blown]!,
    rate,
  };
}

export const diverged: Detector<Diverged> = function* (subject) {
  const loss = lossOf(subject);
  const evaluation = evaluationOf(subject);
  const fromLoss = loss && (byLoss(subject, loss) ?? (evaluation && byLoss(subject, evaluation)));
  if (fromLoss) return yield fromLoss;
  const fromWeights = byWeights(subject);
  const harm = fromWeights && harmAt(subject, fromWeights.interval!.index);
  if (fromWeights && harm !== 'improved' && harm !== 'recovered') return yield fromWeights;
  const shortfall = shortfallOf(subject, 2);
  if (!loss) {
    const rest = shortfall
      ? `and ${shortfall.replace(/^only/, 'there is only')}`
      : 'so only the weights were judged';
    yield unchecked('diverged', `no training loss was found, ${rest}`);
  } else if (!loss.mustFall) {
    yield unchecked(
      'diverged',
      'this loss may rise in a sound run, so only a blow-up was looked for',
    );
  }
};
