// Whether a model is its base with an adapter merged, and if not, how much of the adapter it holds.
import { sum } from 'd3';
import { tensorNamed, type Checkpoint } from '../../model/checkpoint';
import { precisionOf } from '../../model/dtypes';
import { deltaOf, type Chain, type Measurements } from '../../model/measurements';
import { sameShape, type Tensor } from '../../model/tensor';
import type { Change } from '../change';

/** What the arithmetic of a merge in float32 may add to the rounding of its result. */
const ARITHMETIC = 1e-5;

/** `changes` lead from the expected merge to the model. A merge rounds twice: the update, then the sum. */
export const mergeTolerance = (changes: readonly Change[]): number =>
  changes.reduce(
    (most, { after }) =>
      Math.max(most, after?.role === 'weight' ? 2 * precisionOf(after.dtype).relative : 0),
    ARITHMETIC,
  );

/** For each adapted weight: the expected merge, the base's, and the model's. */
export function mergeChains(base: Checkpoint, changes: readonly Change[]): Chain[] {
  return changes.flatMap(({ before: expected, after }) => {
    const original = expected && tensorNamed(base, expected.name);
    const isAdapted = original && after && original !== expected;
    return isAdapted &&
      [expected, after].every(({ shape }: Tensor) => sameShape(shape, original.shape))
      ? [[expected, original, after]]
      : [];
  });
}

/**
 * The model's change from the base, projected on the adapter's: 1 for a right merge, 0 for none.
 * A tolerance alone would pass an unmerged model wherever the adapter changes little.
 */
export function mergedShare(
  chains: readonly Chain[],
  measurements: Measurements,
): number | undefined {
  const squares = (from: number, to: number): number =>
    sum(chains, (chain) => (deltaOf(measurements, chain[from]!, chain[to]!)?.distance ?? 0) ** 2);
  const effect = squares(0, 1);
  return effect > 0 ? (squares(1, 2) + effect - squares(0, 2)) / (2 * effect) : undefined;
}
