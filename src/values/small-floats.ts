/**
 * What the special patterns are. `ieee`: the top exponent holds infinities and NaNs. `fn`: all ones
 * is NaN. `fnuz`: the pattern of −0 is NaN, and the bias is one more.
 */
type Specials = 'ieee' | 'fn' | 'fnuz';

function floatOf(
  bits: number,
  exponentBits: number,
  fractionBits: number,
  specials: Specials,
): number {
  const signBit = 1 << (exponentBits + fractionBits);
  const top = 2 ** exponentBits - 1;
  const exponent = (bits >> fractionBits) & top;
  const fraction = (bits % 2 ** fractionBits) / 2 ** fractionBits;
  const sign = bits & signBit ? -1 : 1;
  if (specials === 'ieee' && exponent === top) return fraction === 0 ? sign * Infinity : NaN;
  if (specials === 'fn' && bits % signBit === signBit - 1) return NaN;
  if (specials === 'fnuz' && bits === signBit) return NaN;
  const bias = (top >> 1) + (specials === 'fnuz' ? 1 : 0);
  return sign * (fraction + Math.min(exponent, 1)) * 2 ** (Math.max(exponent, 1) - bias);
}

function tableOf(
  exponentBits: number,
  fractionBits: number,
  specials: Specials,
): () => Float32Array {
  const length = 2 ** (1 + exponentBits + fractionBits);
  let table: Float32Array | undefined;
  return () =>
    (table ??= new Float32Array(length).map((_, bits) =>
      floatOf(bits, exponentBits, fractionBits, specials),
    ));
}

/** A bare exponent, as the scales of the microscaling types are. */
const EXPONENTS = new Float32Array(256).map((_, bits) => (bits < 255 ? 2 ** (bits - 127) : NaN));

/** The value of each bit pattern. */
export const FLOAT_TABLES = {
  f8e4m3: tableOf(4, 3, 'fn'),
  f8e5m2: tableOf(5, 2, 'ieee'),
  f8e4m3fnuz: tableOf(4, 3, 'fnuz'),
  f8e5m2fnuz: tableOf(5, 2, 'fnuz'),
  f8e8m0: (): Float32Array => EXPONENTS,
  f16: tableOf(5, 10, 'ieee'),
};
