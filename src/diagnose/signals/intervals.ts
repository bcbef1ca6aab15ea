// The run as a sequence of intervals, with how far the whole model moved in each.
import type { TrackHistory } from '../../compare/history';
import { allowance } from '../../compare/jumps';
import { hasSteps, stagesOf, stepsBetween } from '../../compare/places';
import { trainingStateOf, type TrainingState } from '../../compare/training-state';
import { classOf } from '../../model/classes';
import { nonFiniteCount, obstacleOf } from '../../model/measurements';
import { memoised } from '../../model/memo';
import { countOf, sameShape, type Tensor } from '../../model/tensor';
import type { Subject } from '../detector';

/** A tensor through the run, with the latest description of it. */
export interface Member extends TrackHistory {
  readonly tensor: Tensor;
  readonly count: number;
}

export interface Interval {
  /** The checkpoint at which it ends. */
  readonly index: number;
  readonly steps: number | null;
  /** The relative L2 of all trained weights together. */
  readonly move: number;
  readonly normBefore: number;
  readonly normAfter: number;
}

export const membersOf = memoised(({ history }: Subject): Member[] =>
  history.tracks.map((member) => {
    const tensor = member.track.tensors.findLast(Boolean)!;
    return { ...member, tensor, count: countOf(tensor.shape) };
  }),
);

export const isMatrix = ({ tensor }: Member): boolean => tensor.shape.length > 1;

export function isEmbedding({ tensor }: Member): boolean {
  const found = classOf(tensor);
  return found.kind === 'weight' && found.isEmbedding;
}

export function isAverage({ tensor }: Member): boolean {
  const found = classOf(tensor);
  return found.kind === 'weight' && found.isAverage;
}

/** What training moves. A moving average only follows, unless it is all that was saved. */
export const weightsOf = memoised((subject: Subject): Member[] => {
  const trained = membersOf(subject).filter(({ tensor, count }) => {
    const { kind } = classOf(tensor);
    return count > 0 && (kind === 'weight' || kind === 'adapter');
  });
  return trained.every(isAverage) ? trained : trained.filter((member) => !isAverage(member));
});

/** The places at which the run reaches a new step. None where nothing tells the order of training. */
export const placesOf = memoised(({ run }: Subject): number[] => {
  // Folds and seeds end at one epoch. Steps may begin anew in each.
  const arePeers = run.checkpoints.every(
    ({ step, stepUnit }) => stepUnit === 'epoch' && step === run.checkpoints[0]!.step,
  );
  const areAllDated = !arePeers && run.checkpoints.every(({ step }) => step !== null);
  return hasSteps(run) || areAllDated ? stagesOf(run) : [];
});

/** The first checkpoint lies no further from the start than from the next, so there was no earlier one. */
export function beginsAtFirstSave(subject: Subject): boolean {
  const [first, second] = placesOf(subject).map((at) => Number(subject.run.checkpoints[at]!.step));
  return 2 * first! <= second!;
}

export const statesOf = memoised(({ run, study }: Subject): TrainingState[] =>
  run.checkpoints.map((checkpoint) => trainingStateOf(checkpoint, study.measurements)),
);

/** Undefined while the scan has not finished it, and where NaN or Inf makes a distance void. */
export function intervalAt(subject: Subject, index: number): Interval | undefined {
  const { run, study } = subject;
  let [distance, before, after] = [0, 0, 0];
  for (const { track, statistics, deltas } of weightsOf(subject)) {
    const [a, b, delta] = [track.tensors[index - 1], track.tensors[index], deltas[index]];
    if (!a || !b || !sameShape(a.shape, b.shape)) continue;
    if (!delta) {
      if (obstacleOf(study.measurements, a) ?? obstacleOf(study.measurements, b)) continue;
      return undefined;
    }
    const [was, is] = [statistics[index - 1], statistics[index]];
    if (!was || !is || was.nan > 0 || nonFiniteCount(is) > nonFiniteCount(was)) return undefined;
    distance += delta.distance ** 2;
    before += delta.normBefore ** 2;
    after += (is.l2 ?? 0) ** 2;
  }
  if (before === 0) return undefined;
  return {
    index,
    steps: stepsBetween(run.checkpoints[index - 1]!, run.checkpoints[index]!),
    move: Math.sqrt(distance / before),
    normBefore: Math.sqrt(before),
    normAfter: Math.sqrt(after),
  };
}

export const intervalsOf = memoised((subject: Subject): Interval[] =>
  placesOf(subject)
    .slice(1)
    .flatMap((index) => intervalAt(subject, index) ?? []),
);

/** How many times as far the model moved as in `other`, once more steps are allowed for. */
export const paceAgainst = (interval: Interval, other: Interval): number =>
  interval.move / (other.move * allowance(interval.steps, other.steps));

/** Against the last interval before it in which the model moved; undefined without one. */
export function suddennessOf(subject: Subject, interval: Interval): number | undefined {
  const earlier = intervalsOf(subject).findLast(
    ({ index, move }) => index < interval.index && move,
  );
  return earlier && paceAgainst(interval, earlier);
}

const COUNTS = ['one', 'two', 'three', 'four'];

/** Why a check that needs `least` checkpoints in the order of training cannot run. */
export function shortfallOf(subject: Subject, least: number): string | undefined {
  const { length } = subject.run.checkpoints;
  const places = length < 2 ? length : placesOf(subject).length;
  if (places >= least) return undefined;
  if (places === 0) return 'the checkpoints have no steps to order them by';
  return `only ${COUNTS[places - 1]} checkpoint${places > 1 ? 's' : ''}`;
}

/** The first of the items at the end that all pass; −1 where the last one does not. */
export function startOfTail<Item>(items: readonly Item[], test: (item: Item) => boolean): number {
  const start = items.findLastIndex((item) => !test(item)) + 1;
  return start < items.length ? start : -1;
}
