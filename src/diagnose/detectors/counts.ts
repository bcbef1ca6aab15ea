// An optimizer and a scheduler each count their steps, and start again when they are not restored.
import { pairs } from 'd3';
import { stepsBetween } from '../../compare/places';
import { optimizerOf, type TrainingState } from '../../compare/training-state';
import { classOf } from '../../model/classes';
import { unchecked, type Detector, type Subject } from '../detector';
import { placesOf, shortfallOf, statesOf } from '../signals/intervals';

export interface CountReset<Kind extends 'optimizer-reset' | 'schedule-reset'> {
  readonly kind: Kind;
  readonly index: number;
  /** The place of the checkpoint before. Without one, the count is behind from the first on. */
  readonly before?: number;
  readonly path: string;
  readonly from?: number;
  readonly to: number;
  readonly expected?: number;
  /** The optimizer took on other parameters there, as when layers are unfrozen. */
  readonly isNewStage?: boolean;
  readonly isTrainer?: boolean;
}

type Counts = (state: TrainingState) => ReadonlyMap<string, number>;

/** A count that should advance by less than this may miss a step by chance. */
const LEAST_ADVANCE = 8;

function slotsAt({ run }: Subject, index: number): string {
  const slots = run.checkpoints[index]!.tensors.filter((it) => classOf(it).kind === 'slot');
  return slots.map((slot) => `${optimizerOf(slot)} ${slot.shape.join()}`).join();
}

function* resets<Kind extends 'optimizer-reset' | 'schedule-reset'>(
  subject: Subject,
  kind: Kind,
  countsOf: Counts,
  absence: string,
): ReturnType<Detector<CountReset<Kind>>> {
  const shortfall = shortfallOf(subject, 2);
  if (shortfall) return yield unchecked(kind, shortfall);
  const { checkpoints } = subject.run;
  const counts = statesOf(subject).map(countsOf);
  const paths = new Set(counts.flatMap((held) => [...held.keys()]));
  if (paths.size === 0) return yield unchecked(kind, absence);
  for (const path of paths) {
    const countAt = (index: number): number => counts[index]!.get(path)!;
    const places = placesOf(subject).filter((index) => counts[index]!.has(path));
    const legs = pairs(places, (before, index) => {
      const steps = stepsBetween(checkpoints[before]!, checkpoints[index]!) ?? NaN;
      return { before, index, steps, pace: (countAt(index) - countAt(before)) / steps };
    });
    const [first, firstPace] = [checkpoints[places[0]!], legs[0]?.pace];
    const due = Number(first?.step) * firstPace!;
    // A loss scaler skips a few steps, and nowhere near a quarter of a run.
    const isBehind =
      firstPace! > 0 && due - countAt(places[0]!) > Math.max(due / 4, 4 * LEAST_ADVANCE);
    if (isBehind && (first!.stepUnit ?? 'step') === 'step' && legs.every((leg) => leg.pace > 0)) {
      const isTrainer = subject.run.series?.some(({ source }) => source === 'trainer');
      yield {
        kind,
        index: places[0]!,
        path,
        to: countAt(places[0]!),
        expected: Math.round(due),
        isTrainer,
      };
    }
    for (const [at, { before, index, steps }] of legs.entries()) {
      const [from, to] = [countAt(before), countAt(index)];
      const start = checkpoints[before]!;
      const fromStart = (start.stepUnit ?? 'step') === 'step' ? from / Number(start.step) : NaN;
      const pace = [legs[at - 1]?.pace, legs[at + 1]?.pace, fromStart].find(
        (it) => it! > 0 && it! < Infinity,
      );
      const advance = (pace ?? NaN) * steps;
      // Between distant checkpoints a count can start again and still end higher than it was.
      const isRestarted = advance >= LEAST_ADVANCE && to <= advance && to - from < 0.75 * advance;
      const hasStopped = to === from && (legs[at + 1]?.pace ?? 0) <= 0;
      if (to >= from && (!isRestarted || (hasStopped && to !== advance))) continue;
      const expected = pace === undefined ? undefined : Math.round(from + advance);
      const [was, is] = [before, index].map((place) => slotsAt(subject, place));
      yield {
        kind,
        index,
        before,
        path,
        from,
        to,
        expected,
        isNewStage: is !== '' && was !== '' && was !== is,
      };
    }
  }
}

export const optimizerReset: Detector<CountReset<'optimizer-reset'>> = (subject) =>
  resets(
    subject,
    'optimizer-reset',
    ({ optimizers }) =>
      new Map(
        [...optimizers].flatMap(([path, { steps }]) =>
          steps === undefined ? [] : [[path, steps]],
        ),
      ),
    'no optimizer state that counts its steps is saved',
  );

export const scheduleReset: Detector<CountReset<'schedule-reset'>> = (subject) =>
  resets(subject, 'schedule-reset', ({ schedulers }) => schedulers, 'no scheduler is saved');
