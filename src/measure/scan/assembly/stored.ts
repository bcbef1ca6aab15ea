// Reading the three stored types. A kernel is compiled once for each, with these branches settled.
import { high, low } from './lanes';

/** As `simd.ts` numbers them. In a type parameter they are `f32`, `F16` and `BF16`. */
export const TYPE_F32 = 0;
export const TYPE_F16 = 1;

export type F16 = i16;
export type BF16 = u16;

/** An f16 with its fields moved to where an f32 has them is its value times 2^-112. */
export function scaleOf<T>(): f64 {
  return isInteger<T>() && isSigned<T>() ? reinterpret<f64>(u64(1023 + 112) << 52) : 1.0;
}

export function splatOf<T>(at: usize): v128 {
  return isFloat<T>() ? v128.load32_splat(at) : v128.load16_splat(at);
}

/** Two of the eight values at `at`, as doubles over `scaleOf`. `halves` is what lies there. */
export function quarter<T>(at: usize, halves: v128, which: i32): v128 {
  if (isFloat<T>()) return low(v128.load64_zero(at + which * 8));
  const zero = i32x4.splat(0);
  let floats =
    which < 2
      ? i16x8.shuffle(zero, halves, 0, 8, 1, 9, 2, 10, 3, 11)
      : i16x8.shuffle(zero, halves, 4, 12, 5, 13, 6, 14, 7, 15);
  if (isInteger<T>() && isSigned<T>())
    floats = v128.and(i32x4.shr_s(floats, 3), i32x4.splat(0x8fffe000));
  return which & 1 ? high(floats) : low(floats);
}
