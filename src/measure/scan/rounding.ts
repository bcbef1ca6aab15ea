// Whether a change of type explains every single difference between two tensors.
import { DTYPES, isDType, precisionOf } from '../../model/dtypes';
import type { Floats } from '../../values/decode';
import type { RoundingBound } from '../../values/rounding-bound';

/** One side of a comparison. `bound` is that of a dequantised weight. */
export interface Rounded {
  readonly dtype: string;
  readonly bound?: RoundingBound;
}

/** The largest power of two that is not above a magnitude, by Rump's three operations. */
function powerBelow(magnitude: number): number {
  const large = magnitude * (2 ** 52 + 1);
  return large < Infinity ? large - large * (1 - 2 ** -53) : magnitude;
}

function largestOf(a: Floats, b: Floats, from: number, to: number): number {
  let largest = 0;
  for (let at = from; at < to; at++)
    largest = Math.max(largest, Math.abs(a[at]!), Math.abs(b[at]!));
  return largest;
}

/** Both sides may have been rounded, from one original. `steps` are those of their bounds, summed. */
export function isWithinRounding(
  a: Floats,
  b: Floats,
  sides: readonly Rounded[],
  steps?: Floats,
): boolean {
  let [ofPower, ofValue, ofBlock, absolute, blockValues] = [0, 0, 0, 0, 1];
  for (const { dtype, bound } of sides) {
    ofValue += bound?.relative ?? 0;
    if (bound || !isDType(dtype)) continue;
    const precision = precisionOf(dtype);
    ofPower += precision.relative;
    absolute += precision.absolute;
    ofBlock += DTYPES[dtype].blockError ?? 0;
    blockValues = Math.max(blockValues, DTYPES[dtype].blockValues);
  }
  const length = ofBlock > 0 ? blockValues : a.length;
  for (let from = 0; from < a.length; from += length) {
    const to = Math.min(from + length, a.length);
    const least = absolute + (ofBlock && ofBlock * largestOf(a, b, from, to));
    for (let at = from; at < to; at++) {
      // No destructuring here: it would allocate for every value.
      const x = a[at]!;
      const y = b[at]!;
      const step = Math.abs(y - x);
      if (step <= least) continue;
      const size = Math.max(Math.abs(x), Math.abs(y));
      const bound = powerBelow(size) * ofPower + size * ofValue + least + (steps ? steps[at]! : 0);
      if (!(step <= bound && step < Infinity) && !Object.is(x, y)) return false;
    }
  }
  return true;
}
