// Whether a change of type explains every single difference between two tensors.
import { precisionOf } from '../../model/dtypes';
import type { Floats } from '../../values/decode';

/** The largest power of two that is not above a magnitude, by Rump's three operations. */
function powerBelow(magnitude: number): number {
  const large = magnitude * (2 ** 52 + 1);
  return large < Infinity ? large - large * (1 - 2 ** -53) : magnitude;
}

/** Both sides may have been rounded, from one original. */
export function isWithinRounding(a: Floats, b: Floats, dtypes: readonly [string, string]): boolean {
  const [first, second] = [precisionOf(dtypes[0]), precisionOf(dtypes[1])];
  const relative = first.relative + second.relative;
  const absolute = first.absolute + second.absolute;
  for (let at = 0; at < a.length; at++) {
    const [x, y] = [a[at]!, b[at]!];
    const step = Math.abs(y - x);
    const bound = powerBelow(Math.max(Math.abs(x), Math.abs(y))) * relative + absolute;
    if (!(step <= bound && step < Infinity) && !Object.is(x, y)) return false;
  }
  return true;
}
