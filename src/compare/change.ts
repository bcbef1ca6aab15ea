import { commonParts } from '../model/derived';
import {
  deltaOf,
  nonFiniteCount,
  statisticsOf,
  type Delta,
  type Measurements,
} from '../model/measurements';
import { hasValues, hasShape, sameShape, type Tensor } from '../model/tensor';
import { isWeight } from '../model/classes';
import { explain, type Explanation } from './relation';

export type ChangeKind =
  | 'same'
  /** It differs, by no more than the tolerance. */
  | 'close'
  | 'changed'
  | 'added'
  | 'removed'
  | 'reshaped'
  /** Not measured yet. */
  | 'pending'
  /** The values of one side cannot be read. */
  | 'unknown';

/** What became of one tensor between two checkpoints. It goes by its later name. */
export interface Change {
  readonly name: string;
  readonly kind: ChangeKind;
  readonly before?: Tensor;
  readonly after?: Tensor;
  /** For a resized tensor, over the part that both have, once that is measured. */
  readonly delta?: Delta;
  /** What kind of difference it is. `explained` adds it. */
  readonly explanation?: Explanation;
}

export const isReadable = ({ failures }: Measurements, tensor: Tensor): boolean =>
  hasValues(tensor) && (failures.size === 0 || !failures.has(tensor.id));

/**
 * The tolerance bounds the relative L2, and the largest change as a share of the largest value,
 * which keeps one wild value in a large tensor from passing. Neither figure sees NaN or Inf.
 */
function isWithin(
  tolerance: number,
  delta: Delta,
  before: Tensor,
  after: Tensor,
  measurements: Measurements,
): boolean {
  if (delta.relL2 === null || delta.maxAbs === null || delta.relL2 > tolerance) return false;
  const [a, b] = [statisticsOf(measurements, before), statisticsOf(measurements, after)];
  if (!a || !b || nonFiniteCount(a) + nonFiniteCount(b) > 0) return false;
  return delta.maxAbs <= tolerance * Math.max(Math.abs(a.min ?? 0), Math.abs(a.max ?? 0));
}

/** For a caller that has looked the delta up itself. */
export function changeWith(
  delta: Delta | undefined,
  before: Tensor | undefined,
  after: Tensor | undefined,
  measurements: Measurements,
  tolerance = 0,
): Change | undefined {
  if (!after) return before && { name: before.name, kind: 'removed', before };
  let kind: ChangeKind = 'changed';
  if (!before) kind = 'added';
  else if (!hasShape(before) || !hasShape(after)) kind = 'unknown';
  else if (!sameShape(before.shape, after.shape)) kind = 'reshaped';
  else if (!delta)
    kind =
      isReadable(measurements, before) && isReadable(measurements, after) ? 'pending' : 'unknown';
  else if (delta.changedElements === 0) kind = 'same';
  else if (tolerance > 0 && isWithin(tolerance, delta, before, after, measurements)) kind = 'close';
  return { name: after.name, kind, before, after, delta };
}

/** An adapter leaves most weights of its base as they are, and those need no second read. */
function ownDelta(tensor: Tensor, measurements: Measurements): Delta | undefined {
  const statistics = statisticsOf(measurements, tensor);
  const normBefore = statistics?.l2 ?? 0;
  return (
    statistics && { changedElements: 0, maxAbs: 0, relL2: 0, cosine: 1, distance: 0, normBefore }
  );
}

function commonDelta(before: Tensor, after: Tensor, measurements: Measurements): Delta | undefined {
  if (before === after) return ownDelta(after, measurements);
  if (sameShape(before.shape, after.shape)) return deltaOf(measurements, before, after);
  const parts = commonParts(before, after);
  return parts ? deltaOf(measurements, ...parts) : undefined;
}

/** Undefined where neither checkpoint has the tensor. */
export function changeOf(
  before: Tensor | undefined,
  after: Tensor | undefined,
  measurements: Measurements,
  tolerance = 0,
): Change | undefined {
  const delta = before && after && commonDelta(before, after, measurements);
  const change = changeWith(delta, before, after, measurements, tolerance);
  return change?.kind === 'reshaped' ? explained(change, measurements) : change;
}

/** With its relation. A transposed tensor is changed, not reshaped, and is measured as aligned. */
export function explained(change: Change, measurements: Measurements): Change {
  const { kind, before, after, delta } = change;
  if (change.explanation || (kind !== 'changed' && kind !== 'close' && kind !== 'reshaped'))
    return change;
  const explanation = explain(
    before!,
    after!,
    kind === 'reshaped' ? undefined : delta,
    measurements,
  );
  if (!explanation) return change;
  return explanation.aligned
    ? { ...change, kind: 'changed', delta: explanation.aligned.delta, explanation }
    : { ...change, explanation };
}

export const ofKind = (changes: readonly Change[], ...kinds: ChangeKind[]): Change[] =>
  changes.filter(({ kind }) => kinds.includes(kind));

/**
 * Weights go before optimizer state, which always moves further. A tensor that left zero, or whose
 * change is in its NaN alone, has no relative L2 and leads.
 */
export function furthestFirst(changes: readonly Change[]): Change[] {
  const rank = ({ after }: Change): number => Number(after !== undefined && isWeight(after));
  const size = ({ delta, explanation }: Change): number =>
    (!explanation?.aligned && delta?.relL2) || Number.MAX_VALUE;
  return changes
    .map((change) => ({ change, rank: rank(change), size: size(change) }))
    .sort((a, b) => b.rank - a.rank || b.size - a.size)
    .map(({ change }) => change);
}
