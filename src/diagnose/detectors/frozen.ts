import { group, sum } from 'd3';
import { optimizerOf } from '../../compare/training-state';
import { classOf, expertBankOf, isParameter } from '../../model/classes';
import { isFloating } from '../../model/dtypes';
import type { Tensor } from '../../model/tensor';
import { unchecked, type Detector, type Subject } from '../detector';
import { isStarved } from '../signals/gradients';
import {
  isAverage,
  isMatrix,
  membersOf,
  statesOf,
  weightsOf,
  type Member,
} from '../signals/intervals';

export interface Frozen {
  readonly kind: 'frozen';
  /** It shows in no one checkpoint. */
  readonly index?: undefined;
  readonly tensors: readonly Tensor[];
  /** Weights that should train, weights that were held still on purpose, or what never trains, as the base of an adapter. */
  readonly cause: 'unexplained' | 'on-purpose' | 'constant';
  /** The optimizer was given parameters for which it holds no state, so no gradient reached them. */
  readonly hasIdleSlots: boolean;
}

const LEAST_CHECKPOINTS = 3;

/** Undefined where the optimizer does not list its parameters, or keeps no state for any. */
function idleSlotsOf(subject: Subject): number | undefined {
  const { optimizers } = statesOf(subject).at(-1)!;
  const slots = subject.run.checkpoints.at(-1)!.tensors.filter((it) => classOf(it).kind === 'slot');
  const filled = new Set(
    slots.map((slot) => `${optimizerOf(slot)} ${slot.name.replace(/[./][^./]*$/, '')}`),
  );
  const listed = sum(optimizers.values(), ({ parameters }) => parameters);
  return listed > 0 && filled.size > 0 ? listed - filled.size : undefined;
}

const isAdapting = ({ tensor, moves }: Member): boolean =>
  moves > 0 && (classOf(tensor).kind === 'adapter' || /adapter/i.test(tensor.name));

/** Most of a model beneath the layers that train, or a teacher that the optimizer was not given. */
function isOnPurpose(subject: Subject, frozen: readonly Member[]): boolean {
  const weights = weightsOf(subject);
  const matrices = weights.filter(isMatrix);
  const still = new Set(frozen.filter(isMatrix));
  if (still.size < matrices.length / 2) return false;
  if (!still.has(matrices.at(-1)!)) return true;
  return still.size > 1 && (idleSlotsOf(subject) ?? 1) <= 0;
}

export const frozen: Detector<Frozen> = function* (subject) {
  const { length } = subject.run.checkpoints;
  if (length < LEAST_CHECKPOINTS)
    return yield unchecked('frozen', `only ${length === 1 ? 'one checkpoint' : 'two checkpoints'}`);
  const members = membersOf(subject);
  const weights = weightsOf(subject);
  // Weights that all stand still have stalled.
  if (
    !members.some(({ moves }) => moves > 0) ||
    (weights.length > 0 &&
      !subject.run.checkpoints[0]!.execution &&
      weights.every(({ moves }) => moves === 0))
  )
    return;
  const still = members.filter(
    (it) =>
      it.rests === length - 1 &&
      isFloating(it.tensor.dtype) &&
      it.count > 0 &&
      it.tensor.role !== 'state' &&
      !isStarved(subject, it),
  );
  const isSuspect = (member: Member): boolean =>
    isParameter(member.tensor) && !isAverage(member) && expertBankOf(member.tensor) === undefined;
  const suspects = still.filter(isSuspect);
  // A few vectors do not speak against a model: in bf16 a norm's weights may train and stay at 1.
  const isSlight = !suspects.some(isMatrix) && weights.some(isMatrix);
  const cause =
    isSlight || weights.some(isAdapting)
      ? 'constant'
      : isOnPurpose(subject, suspects)
        ? 'on-purpose'
        : 'unexplained';
  for (const [own, found] of group(still, (member) => (isSuspect(member) ? cause : 'constant')))
    yield {
      kind: 'frozen',
      cause: own,
      tensors: found.map(({ tensor }) => tensor),
      hasIdleSlots: idleSlotsOf(subject)! > 0,
    };
};
