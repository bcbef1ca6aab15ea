// Weights that no gradient reaches.
import { group } from 'd3';
import { optimizerStepsOf } from '../../compare/training-state';
import { classOf } from '../../model/classes';
import { memoised } from '../../model/memo';
import type { Subject } from '../detector';
import {
  intervalsOf,
  membersOf,
  placesOf,
  startOfTail,
  statesOf,
  weightsOf,
  type Member,
} from './intervals';

export interface Starved {
  /** The weight, or its moment where the slot's parameter is not settled. */
  readonly member: Member;
  readonly index: number;
  readonly sign: 'zero-moments' | 'decay';
}

/** A layer behind one that starts at zero, as LoRA's A does, waits a few steps for its first gradient. */
const FIRST_STEPS = 10;
/** Decay rounds at every step, which turns a weight by far less than this share of its shrinking. */
const ROUNDING_TURN = 0.01;

/** The part of a weight's move that no scaling explains, as a share of its norm; NaN if unmeasured. */
export function turnOf({ deltas, statistics }: Member, index: number): number {
  const { distance = NaN, normBefore = NaN } = deltas[index] ?? {};
  const shrunk = normBefore - (statistics[index]?.l2 ?? NaN);
  return Math.sqrt(Math.max(distance ** 2 - shrunk ** 2, 0)) / normBefore;
}

function onlyShrinks(member: Member, index: number): boolean {
  const [delta, after] = [member.deltas[index], member.statistics[index]?.l2];
  if (!delta || !after || delta.changedElements < member.count / 2) return false;
  return turnOf(member, index) < ROUNDING_TURN * (1 - after / delta.normBefore);
}

function withZeroMoments(subject: Subject): Starved[] {
  const weights = weightsOf(subject);
  const byName = new Map(weights.map((weight) => [weight.tensor.name, weight]));
  const resting = group(
    weights.filter((weight) => weight.moves === 0 || onlyShrinks(weight, weight.deltas.length - 1)),
    ({ tensor }) => tensor.shape.join(),
  );
  const places = (subject.run.checkpoints.length === 1 ? [0] : placesOf(subject)).filter(
    (index) => (optimizerStepsOf(statesOf(subject)[index]!) ?? Infinity) >= FIRST_STEPS,
  );
  return membersOf(subject).flatMap((slot): Starved | [] => {
    const found = classOf(slot.tensor);
    if (found.kind !== 'slot' || !found.slot.endsWith('moment') || slot.count === 0) return [];
    const held = places.filter((index) => slot.statistics[index]);
    const start = startOfTail(held, (index) => slot.statistics[index]!.zeros === slot.count);
    // Without momentum the first moment is zero for every weight, and at step 0 both are.
    if (start < 0 || (found.slot === 'first-moment' && !slot.tensor.name.endsWith('buffer')))
      return [];
    const [only, rival] = resting.get(slot.tensor.shape.join()) ?? [];
    const member = byName.get(slot.tensor.slotOf ?? '') ?? (rival ? undefined : only) ?? slot;
    return { member, index: held[start]!, sign: 'zero-moments' };
  });
}

/** Each lasts to the end of the run. */
export const starvedOf = memoised((subject: Subject): Starved[] => {
  const intervals = intervalsOf(subject).filter(({ move }) => move > 0);
  const decaying = weightsOf(subject).flatMap((member): Starved | [] => {
    // A single value cannot turn.
    const start =
      member.count > 1 ? startOfTail(intervals, ({ index }) => onlyShrinks(member, index)) : -1;
    return start < 0 ? [] : { member, index: intervals[start]!.index, sign: 'decay' };
  });
  const all = [...decaying, ...withZeroMoments(subject)];
  return [...new Map(all.map((starved) => [starved.member, starved])).values()];
});

export const isStarved = (subject: Subject, member: Member): boolean =>
  starvedMembers(subject).has(member);

const starvedMembers = memoised(
  (subject: Subject) => new Set(starvedOf(subject).map(({ member }) => member)),
);
