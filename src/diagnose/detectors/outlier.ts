import { isParameter, isTrained } from '../../model/classes';
import { isFloating } from '../../model/dtypes';
import type { Statistics } from '../../model/measurements';
import { countOf, type Tensor } from '../../model/tensor';
import type { Detector } from '../detector';

export interface Outlier {
  readonly kind: 'outlier';
  readonly index: number;
  readonly tensor: Tensor;
  readonly count: number;
  /** The one of the greatest magnitude, and its row-major position where that is known. */
  readonly value: number;
  readonly position?: number;
  readonly typical: number;
}

/** Among dead channels that decayed to 1e-9, the few live ones are a million times the typical too. */
const LEAST_MAGNITUDE = 1000;
/** Past the range of f16, which no matrix that works comes near. */
const OUT_OF_SCALE = 1e6;

function outlierIn(
  tensor: Tensor,
  { outliers, typical, min, max }: Statistics,
): Omit<Outlier, 'index'> | undefined {
  if (typical === undefined || min === null || max === null) return undefined;
  const size = countOf(tensor.shape);
  const value = max > -min ? max : min;
  // Masks and counts have one sign, and packed codes are integers.
  const isSigned = min < 0 && max > 0 && isFloating(tensor.dtype);
  if (typical >= OUT_OF_SCALE && isSigned && tensor.shape.length > 1 && isParameter(tensor))
    return { kind: 'outlier', tensor, count: size, value, typical };
  if (!outliers?.isExact) return undefined;
  const isLearnt =
    isParameter(tensor) || (isTrained(tensor) && tensor.shape.length > 1 && size >= 256);
  const { count, position } = outliers;
  const isFew = count <= Math.max(1, Math.min(size / 20, 16), size / 10_000);
  if (!isLearnt || !isFew || Math.abs(value) < LEAST_MAGNITUDE) return undefined;
  return { kind: 'outlier', tensor, count, value, position, typical };
}

/** Once for each tensor, at the first checkpoint that shows it. */
export const outlier: Detector<Outlier> = function* ({ history }) {
  for (const { track, statistics } of history.tracks) {
    for (const [index, measured] of statistics.entries()) {
      const found = measured && outlierIn(track.tensors[index]!, measured);
      if (!found) continue;
      yield { ...found, index };
      break;
    }
  }
};
