import { isOfUnknownData } from '../../compare/series';
import type { Run } from '../../model/checkpoint';
import type { Sentence, Target } from '../../model/finding';
import type { Series } from '../../model/series';
import { formatCount, formatRatio, formatValue, plural } from '../../model/wording';
import type { Subject } from '../detector';
import type { RateRise } from '../signals/curves';
import { atPlace, changeAt, listOf, placeLink, say, strong } from './sentences';
import { markAt, type Wording } from './words';

const short = (value: number): string => formatValue(value, 3);

export function lossName(log: Series | undefined): string {
  if (log?.kind !== 'eval-loss') return 'The loss';
  return isOfUnknownData(log) ? 'The loss in the files’ names' : 'The evaluation loss';
}

export const rateSentence = (rate: RateRise | undefined): Sentence =>
  rate
    ? say`The learning rate had risen ${rate.factor < 10 ? formatValue(rate.factor, 2) : formatRatio(rate.factor)} times since ${rate.unit} ${formatCount(rate.since)}, to ${short(rate.to)}.`
    : [];

/** A log may run on past the last checkpoint, and then that one is the nearest. */
function pointOn(
  run: Run,
  index: number | undefined,
  log: Series | undefined,
  step?: number,
): Target {
  const place = index ?? run.checkpoints.length - 1;
  return {
    ...(place > 0 ? changeAt(run, place) : { checkpoint: run.checkpoints[0]!.id }),
    series: log?.name,
    step: log && step,
  };
}

const movedBy = (move: number): string =>
  move < 2 ? `${formatRatio(100 * move)}% of their norm` : `${formatRatio(move)} times their norm`;

function spanOf(
  { run }: Subject,
  [from, to]: readonly [number, number],
  target: Target,
  log?: Series,
): Sentence {
  if (!log) return say`between ${placeLink(run, from)} and ${placeLink(run, to, target)}`;
  return say`between ${{ text: `${log.unit}s ${formatCount(from)} and ${formatCount(to)}`, target }}`;
}

export const diverged: Wording<'diverged'> = (fact, subject) => {
  const { run } = subject;
  const { index, interval, rate } = fact;
  const marks = markAt(index, 'diverged', 'error');
  const remedy = rate
    ? 'Lower the learning rate.'
    : 'Look at the data and the learning rate there, and clip the gradients.';
  if (fact.sign === 'weights') {
    const { index: end, move } = fact.interval;
    const target = changeAt(run, end);
    const headline = say`The weights moved by ${movedBy(move)}${atPlace(run, end, target)}`;
    const since = end === index ? [] : say` They began to run away${atPlace(run, index!)}.`;
    return {
      lines: [
        say`${strong(headline)}, as in a run that has blown up.${since}${rate ? ' ' : ''}${rateSentence(rate)}`,
      ],
      remedy,
      target,
      marks,
    };
  }
  const {
    log,
    between,
    excursion: { base, peak, end },
  } = fact;
  const target = pointOn(run, index, log, between[1]);
  const headline = say`${lossName(log)} left its course ${spanOf(subject, between, target, log)}`;
  const course = short(peak) === short(end) ? '' : `, and ends at ${short(end)}`;
  const moved =
    interval && interval.move >= 1 / 2 ? ` The weights moved by ${movedBy(interval.move)}.` : '';
  return {
    lines: [
      say`${strong(headline)}: it rose from ${short(base)} to ${short(peak)}${course}.${rate ? ' ' : ''}${rateSentence(rate)}${moved}`,
    ],
    remedy,
    target,
    marks,
  };
};

export const nonFiniteLoss: Wording<'non-finite-loss'> = (
  { index, course, value, log, step, points },
  { run },
) => {
  const target = pointOn(run, index, log, step);
  const loss = lossName(log);
  const word = value === 0 ? 'NaN' : formatValue(value);
  const point = log && { text: `${log.unit} ${formatCount(step!)}`, target };
  const when = point
    ? say` ${course === 'lasting' ? 'from' : 'at'} ${point}${course === 'lasting' ? ' on' : ''}`
    : atPlace(run, index!, target);
  const asZero =
    value === 0 ? ' The log says exactly 0, which is what a Trainer logs in place of NaN.' : '';
  const passing =
    course === 'lasting'
      ? ''
      : `, in ${plural(points, 'point')} in all, and finite again afterwards`;
  return {
    lines: [say`${strong(say`${loss} is ${word}${when}`)}${passing}.${asZero}`],
    remedy:
      value === 0
        ? 'Look for batches whose labels are all masked, and set logging_nan_inf_filter=False to see the NaN.'
        : undefined,
    target,
    marks:
      course === 'isolated' ? [] : markAt(index, `loss ${word}`, word === 'NaN' ? 'nan' : 'error'),
  };
};

export const flatLoss: Wording<'flat-loss'> = ({ log, hasRisen, from, to }, { run }) => ({
  lines: [
    say`${strong(hasRisen ? 'The loss ends above its best' : 'The loss has not fallen')}: it went from ${short(from)} to ${short(to)}, which may be noise.`,
  ],
  target: pointOn(run, undefined, log),
});

export const overfit: Wording<'overfit'> = ({ index, log, step, from, to, fits }, { run }) => {
  const target = pointOn(run, index, log, step);
  const best = { text: `${log.unit} ${formatCount(step)}`, target };
  const why = fits ? 'The training loss fell, as when a model overfits.' : 'The model may overfit.';
  return {
    lines: [
      say`${strong(`${lossName(log)} ends above its best`)}: it was ${short(from)} at ${best}, and ends at ${short(to)}. ${why}`,
    ],
    target,
  };
};

export const damagedLog: Wording<'damaged-log'> = ({ logs }) => ({
  lines: [
    say`${strong('Part of a log could not be read')}, and is left out of its curves: ${listOf(logs, ({ file, damage }) => `${file} has ${damage}`)}.`,
  ],
  items: logs.map(({ file, damage }) => ({ message: `${file} has ${damage}.` })),
});
