import { countOf, hasValues, type Tensor } from './tensor';

/** A matrix's leading singular values. */
export interface Spectrum {
  /** The largest first. An estimate never lies above the true value. */
  readonly values: readonly number[];
  /** The Frobenius norm. */
  readonly norm: number;
  readonly isEstimate: boolean;
}

/** Complex values are read by magnitude, which has another spectrum. */
export const hasSpectrum = (tensor: Tensor): boolean =>
  tensor.shape.length > 1 &&
  countOf(tensor.shape) > 0 &&
  !/^c\d/.test(tensor.dtype) &&
  hasValues(tensor);

/** ‖A‖² over the square of the largest singular value; null for a matrix of zeros. */
export const stableRankOf = ({ values: [first], norm }: Spectrum): number | null =>
  first ? Math.max(1, (norm / first) ** 2) : null;

/** Squared in float32, a value below this share of the largest is lost in rounding, and given as 0. */
export const RESOLUTION = 1e-3;

const CLIFF = 5;
const LEAST_SHARE = 0.9;

/**
 * The rank of a matrix that is of low rank but for noise, such as a merged adapter's rounding:
 * its values fall off a cliff, and those before it hold nearly all of its squared norm.
 */
export function lowRankOf({ values, norm }: Spectrum): { rank: number; share: number } | undefined {
  let [found, held] = [undefined as ReturnType<typeof lowRankOf>, 0];
  for (const [at, value] of values.slice(0, -1).entries()) {
    held += (value / norm) ** 2;
    if (value > CLIFF * Math.max(values[at + 1]!, RESOLUTION * values[0]!) && held >= LEAST_SHARE)
      found = { rank: at + 1, share: Math.min(1, held) };
  }
  return found;
}
