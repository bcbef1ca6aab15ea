import { ascending } from 'd3';
import { unmaskedLoss } from '../../compare/series';
import type { Series } from '../../model/series';
import type { Detector, Subject } from '../detector';
import { curveOf, firstFrom, logsOf } from '../signals/curves';
import { startOfTail } from '../signals/intervals';

export interface NonFiniteLoss {
  readonly kind: 'non-finite-loss';
  readonly index?: number;
  /** The first checkpoint that is not known to be from before it; undefined where that cannot be told. */
  readonly onset?: number;
  /** `isolated` values are what a loss scaler skips; `passing` ones are more, and ended too. */
  readonly course: 'lasting' | 'passing' | 'isolated';
  /** 0 where a Trainer logged that in its place. */
  readonly value: number;
  readonly log?: Series;
  readonly step?: number;
  readonly points: number;
}

/** A loss scaler skips a step now and then, and several in a row only at its start. */
const ISOLATED_SHARE = 0.05;

function inLog(subject: Subject, log: Series): NonFiniteLoss | [] {
  const bad = Array.from(unmaskedLoss(subject.run, log).values, (value) => !Number.isFinite(value));
  const points = bad.filter(Boolean).length;
  if (points === 0) return [];
  const end = startOfTail(bad, Boolean);
  // A log may write NaN for the epochs without an evaluation.
  const gap = bad.lastIndexOf(false, end - 2);
  const isGap = log.kind === 'eval-loss' && end > 1 && bad.length - end <= end - 2 - gap;
  const tail = isGap ? -1 : end;
  const first = tail < 0 ? bad.indexOf(true) : tail;
  const curve = curveOf(subject, log);
  const step = log.steps[first]!;
  const index = firstFrom(curve, step);
  const isPlaced = curve.positions.some(Number.isFinite);
  const isIsolated = points <= Math.max(2, ISOLATED_SHARE * bad.length);
  return {
    kind: 'non-finite-loss',
    index,
    onset: index ?? (isPlaced ? curve.positions.length : undefined),
    course: tail >= 0 ? 'lasting' : isIsolated ? 'isolated' : 'passing',
    value: log.values[first]!,
    log,
    step,
    points,
  };
}

function inCheckpoints({ run: { checkpoints } }: Subject): NonFiniteLoss | [] {
  const stated = [...checkpoints.keys()].filter((index) => checkpoints[index]!.loss !== null);
  // A loss that starts at infinity is a best-so-far that nothing has beaten yet.
  const isBad = (index: number): boolean =>
    Number.isNaN(checkpoints[index]!.loss) ||
    (index > 0 && !Number.isFinite(checkpoints[index]!.loss));
  const tail = startOfTail(stated, isBad);
  const index = tail < 0 ? stated.find(isBad) : stated[tail];
  if (index === undefined) return [];
  const [value, points] = [checkpoints[index]!.loss!, stated.filter(isBad).length];
  return {
    kind: 'non-finite-loss',
    index,
    onset: index,
    course: tail < 0 ? 'passing' : 'lasting',
    value,
    points,
  };
}

/** One fact, from whichever curve shows it gravest and first. */
export const nonFiniteLoss: Detector<NonFiniteLoss> = (subject) => {
  const logged = logsOf(subject, 'loss').flatMap((log) => inLog(subject, log));
  const training = [logged, inCheckpoints(subject)].flat();
  const all =
    training.length > 0
      ? training
      : logsOf(subject, 'eval-loss').flatMap((log) => inLog(subject, log));
  const lasting = all
    .filter(({ course }) => course === 'lasting')
    .sort((a, b) => ascending(a.onset ?? Infinity, b.onset ?? Infinity));
  return [...lasting, ...all].slice(0, 1);
};
