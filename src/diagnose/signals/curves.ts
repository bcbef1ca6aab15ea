// The run's curves, laid beside its checkpoints.
import { bisectLeft, bisectRight, greatest, max } from 'd3';
import { sideLossesOf, unmaskedLoss } from '../../compare/series';
import { learningRateOf, optimizerStepsOf } from '../../compare/training-state';
import { memoised } from '../../model/memo';
import type { Series, SeriesKind } from '../../model/series';
import type { Subject } from '../detector';
import { placesOf, statesOf, weightsOf } from './intervals';

export interface Curve {
  /** Absent for the losses that the checkpoints store. */
  readonly log?: Series;
  readonly steps: ArrayLike<number>;
  readonly values: ArrayLike<number>;
  /** Where each checkpoint stands among `steps`; NaN where that cannot be told. */
  readonly positions: readonly number[];
}

const WHOLE_LOSS =
  /^(?:(?:checkpoint|train(?:ing)?|tr|total|avg|mean|lm|epoch|batch|step)[/_. -]?)*loss(?:[/_. -]?(?:train(?:ing)?|total|step|epoch))*$/i;
const ADVERSARY = /(?:^|[./_])(?:discriminator|critic|disc|net_?d)(?:[./_\d]|$)|^d[./]/i;
const ADVERSARIAL_LOSS = /(?:^|[/_.])(?:d|disc|discriminator|critic|adv|gan)(?:[/_.]|$)|^errD/i;

/** Where no log has a loss of that kind, those that come with the checkpoints stand in. */
export function logsOf({ run }: Subject, kind: SeriesKind): Series[] {
  const logged = (run.series ?? []).filter((it) => it.kind === kind && it.source !== 'checkpoints');
  return logged.length > 0 ? logged : sideLossesOf(run).filter((it) => it.kind === kind);
}

/** A log may count steps where the checkpoints count epochs, or the other way round. */
function positionsOn(subject: Subject, { unit, steps }: Series): number[] {
  const { checkpoints, series = [] } = subject.run;
  // A loop may store `epoch` from 0, and write `epoch + 1` in its log and its files' names.
  const isAhead =
    unit === 'epoch' &&
    steps[0] === 1 &&
    checkpoints.some(({ step }) => step !== null) &&
    checkpoints.every(
      ({ step, label }) => step === null || Number(/\d+/.exec(label)?.[0]) === Number(step) + 1,
    );
  // Keras logs epochs from 0, and counts them from 1 in its files' names.
  const isBehind =
    unit === 'epoch' &&
    steps[0] === 0 &&
    checkpoints.every(
      ({ step, stepSource }) => step === null || (step !== 0 && stepSource === 'named'),
    ) &&
    max(checkpoints, ({ step }) => Number(step)) === steps.at(-1)! + 1;
  const epochs = series.find((it) => /(?:^|\/)epoch$/i.test(it.name) && it.unit === 'step');
  return checkpoints.map(({ step, stepUnit = 'step' }, index) => {
    if (step !== null && stepUnit === unit)
      return Number(step) + Number(isAhead) - Number(isBehind);
    if (unit !== 'step') return NaN;
    if (step === null || !epochs) return optimizerStepsOf(statesOf(subject)[index]!) ?? NaN;
    return epochs.steps[bisectRight(epochs.values, Number(step)) - 1] ?? NaN;
  });
}

export const curveOf = (subject: Subject, log: Series): Curve => ({
  log,
  steps: log.steps,
  values: unmaskedLoss(subject.run, log).values,
  positions: positionsOn(subject, log),
});

/** Its steps are the places of the checkpoints, which also suits steps that restart in each epoch. */
export const storedLossOf = memoised((subject: Subject): Curve => {
  const { checkpoints } = subject.run;
  const places = placesOf(subject).filter((index) => checkpoints[index]!.loss !== null);
  // A loss that starts at infinity is a best-so-far that nothing has beaten yet.
  const steps = places.filter((index) => index > 0 || checkpoints[0]!.loss !== Infinity);
  const values = steps.map((index) => checkpoints[index]!.loss!);
  return { steps, values, positions: checkpoints.map((_, index) => index) };
});

/** One network's gain is the other's loss, so either loss may rise in a sound run. */
export const isAdversarial = memoised(
  (subject: Subject): boolean =>
    weightsOf(subject).some(({ tensor }) => ADVERSARY.test(tensor.name)) ||
    logsOf(subject, 'loss').some(({ name }) => ADVERSARIAL_LOSS.test(name)),
);

export interface Loss extends Curve {
  /** False for one of several terms, an evaluation loss or a GAN's, which need not fall. */
  readonly mustFall: boolean;
}

export const evaluationOf = memoised((subject: Subject): Loss | null => {
  const log = greatest(logsOf(subject, 'eval-loss'), ({ steps }) => steps.length);
  return log && log.steps.length > 1 ? { ...curveOf(subject, log), mustFall: false } : null;
});

/** The log where it reaches the last checkpoint but one, since it sees between checkpoints. */
export const lossOf = memoised((subject: Subject): Loss | null => {
  const logs = logsOf(subject, 'loss');
  const whole = logs.filter(({ name }) => WHOLE_LOSS.test(name));
  const candidates = [whole, logs, logsOf(subject, 'eval-loss')].find((it) => it.length > 0) ?? [];
  const log = greatest(candidates, ({ steps }) => steps.length);
  const logged = log && log.steps.length > 1 ? curveOf(subject, log) : undefined;
  const stored = storedLossOf(subject);
  const isSound = !isAdversarial(subject);
  const isWhole = candidates === whole || (candidates === logs && logs.length === 1);
  const reaches = logged && log!.steps.at(-1)! >= logged.positions[placesOf(subject).at(-2) ?? -1]!;
  if (stored.steps.length > 1 && !(reaches && isWhole)) return { ...stored, mustFall: isSound };
  return logged ? { ...logged, mustFall: isSound && isWhole } : null;
});

/** The points of a curve after the checkpoint before `index`, up to that checkpoint. */
export function valuesIn({ steps, values, positions }: Curve, index: number): number[] {
  const [from, to] = [positions[index - 1] ?? -Infinity, positions[index]!];
  if (Number.isNaN(from + to)) return [];
  const start = bisectRight(steps, from);
  return Array.from({ length: bisectRight(steps, to) - start }, (_, at) => values[start + at]!);
}

/** The first checkpoint at or after a step of the curve; undefined where the log runs on past all. */
export function firstFrom({ positions }: Curve, step: number): number | undefined {
  const index = positions.findIndex((position) => position >= step);
  return index < 0 ? undefined : index;
}

const rateLogOf = memoised((subject: Subject): Curve | null => {
  const log = greatest(logsOf(subject, 'learning-rate'), ({ steps }) => steps.length);
  return log ? curveOf(subject, log) : null;
});

/** The highest learning rate known in the interval that ends at `index`, its ends included. */
export function rateIn(subject: Subject, index: number): number | undefined {
  const log = rateLogOf(subject);
  const logged = log ? valuesIn(log, index) : [];
  const states = statesOf(subject).slice(Math.max(index - 1, 0), index + 1);
  return max(logged.length > 0 ? logged : states.map(learningRateOf), (rate) => rate);
}

export interface RateRise {
  readonly factor: number;
  readonly to: number;
  /** The last step at the lower rate, in the unit of the log or else of the checkpoints. */
  readonly since: number;
  readonly unit: Series['unit'];
}

/** Twice the rate or more is a change that a loss can feel. */
const RISE = 2;

/** How the learning rate rose on the way from one point of the loss, its best, to another. */
export function rateRiseOf(
  subject: Subject,
  loss: Curve,
  from: number,
  to: number,
): RateRise | undefined {
  const { checkpoints } = subject.run;
  const log = rateLogOf(subject);
  const toPlace = (step: number): number => firstFrom(loss, step) ?? checkpoints.length - 1;
  let points: [step: number, rate: number | undefined][];
  if (log && (loss.log?.unit ?? checkpoints[0]?.stepUnit ?? 'step') === log.log!.unit) {
    const [a, b] = loss.log ? [from, to] : [log.positions[from]!, log.positions[to]!];
    const [start, end] = [Math.max(bisectRight(log.steps, a) - 1, 0), bisectLeft(log.steps, b) + 1];
    points = Array.from(log.log!.steps.subarray(start, end), (step, at) => [
      step,
      log.values[start + at],
    ]);
  } else {
    const start = Math.max(
      loss.positions.findLastIndex((position) => position <= from),
      0,
    );
    points = checkpoints
      .slice(start, toPlace(to) + 1)
      .map(({ step }, at) => [Number(step), learningRateOf(statesOf(subject)[start + at]!)]);
  }
  const known = points.filter((point): point is [number, number] => Boolean(point[1]));
  const [highest, lowest] = [max(known, ([, rate]) => rate), known[0]?.[1]];
  if (!highest || !lowest || highest < RISE * lowest) return undefined;
  const [since] = known.findLast(([, rate]) => rate <= lowest)!;
  const unit = log?.log?.unit ?? checkpoints[0]?.stepUnit ?? 'step';
  return { factor: highest / lowest, to: highest, since, unit };
}
