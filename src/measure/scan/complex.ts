import { viewOf, type Floats } from '../../values/decode';
import type { ScanBlock } from './block';
import { carefulMovement } from './careful';
import { hypot } from './hypot';
import type { Movement } from './movement';

/** Real and imaginary parts by turns, of a block of any type. */
export function partsOf(block: ScanBlock): Float64Array {
  const { dtype, bytes, length } = block;
  if (dtype === 'c64' || dtype === 'c128') {
    return new Float64Array(viewOf<Floats>(dtype === 'c64' ? Float32Array : Float64Array, bytes));
  }
  const parts = new Float64Array(2 * length);
  for (let at = 0; at < length; at++) parts[2 * at] = block.at(at);
  return parts;
}

/** Norms and the cosine of complex vectors are those of their parts, taken as real vectors. */
export function complexMovement(before: ScanBlock, after: ScanBlock): Movement {
  const [a, b] = [partsOf(before), partsOf(after)];
  const differs = (at: number): boolean => a[at] !== b[at] && !Object.is(a[at], b[at]);
  const isFinite = (at: number): boolean => Number.isFinite(a[at]) && Number.isFinite(b[at]);
  let [changed, maxAbs] = [0, 0];
  for (let at = 0; at < a.length; at += 2) {
    if (differs(at) || differs(at + 1)) changed++;
    if (isFinite(at) && isFinite(at + 1)) {
      maxAbs = Math.max(maxAbs, hypot(b[at]! - a[at]!, b[at + 1]! - a[at + 1]!));
    } else a[at] = a[at + 1] = NaN;
  }
  const { count, rmsStep, rmsBefore, rmsAfter, cosine } = carefulMovement(
    { values: a },
    { values: b },
  );
  return {
    changed,
    count: count / 2,
    maxAbs,
    rmsStep: rmsStep * Math.SQRT2,
    rmsBefore: rmsBefore * Math.SQRT2,
    rmsAfter: rmsAfter * Math.SQRT2,
    cosine,
  };
}
