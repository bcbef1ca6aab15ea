import { classOf } from '../../model/classes';
import { unchecked, type Detector, type Subject } from '../detector';
import { placesOf, shortfallOf, statesOf } from '../signals/intervals';

export type StatePart = 'optimizer' | 'scheduler' | 'generator';

export interface MissingState {
  readonly kind: 'missing-state';
  readonly index: number;
  /** Every checkpoint that lacks a part, `index` first. */
  readonly places: readonly number[];
  readonly parts: readonly StatePart[];
}

function partsAt(subject: Subject, index: number): StatePart[] {
  const { optimizers, schedulers, hasGenerators } = statesOf(subject)[index]!;
  const hasSlots = subject.run.checkpoints[index]!.tensors.some(
    (it) => classOf(it).kind === 'slot',
  );
  const held = {
    optimizer: optimizers.size > 0 || hasSlots,
    scheduler: schedulers.size > 0,
    generator: hasGenerators,
  };
  return (Object.keys(held) as StatePart[]).filter((part) => held[part]);
}

export const missingState: Detector<MissingState> = function* (subject) {
  const shortfall = shortfallOf(subject, 2);
  if (shortfall) return yield unchecked('missing-state', shortfall);
  // A `final` or `best` model is saved to be used, and a damaged checkpoint has its own finding.
  const saves = placesOf(subject).filter((index) => {
    const { label, problems } = subject.run.checkpoints[index]!;
    return /\d/.test(label) && !/final|best/i.test(label) && problems.length === 0;
  });
  const held = saves.map((index) => partsAt(subject, index));
  const lacking = held.map((parts) => held[0]!.filter((part) => !parts.includes(part)));
  const first = lacking.findIndex((parts) => parts.length > 0);
  const places = saves.filter((_, at) => lacking[at]!.length > 0);
  // Some loops save their state only with every few checkpoints.
  const isHabit = places.length > 1 && lacking.slice(first).some((parts) => parts.length === 0);
  if (first >= 0 && !isHabit)
    yield { kind: 'missing-state', index: saves[first]!, places, parts: lacking[first]! };
};
