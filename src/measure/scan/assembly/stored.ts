// Reading the three stored types. Kernels are inlined once for each, so these branches cost nothing.
import { high, low } from './lanes';

export const F32 = 0;
export const F16 = 1;
export const BF16 = 2;

export function widthOf(type: i32): usize {
  return type == F32 ? 4 : 2;
}

/** An f16 with its fields moved to where an f32 has them is its value times 2^-112. */
export function scaleOf(type: i32): f64 {
  return type == F16 ? reinterpret<f64>(u64(1023 + 112) << 52) : 1.0;
}

export function splatOf(type: i32, at: usize): v128 {
  return type == F32 ? v128.load32_splat(at) : v128.load16_splat(at);
}

/** Two of the eight values at `at`, as doubles over `scaleOf`. `halves` is what lies there. */
export function quarter(type: i32, at: usize, halves: v128, which: i32): v128 {
  if (type == F32) return low(v128.load64_zero(at + which * 8));
  let floats = which < 2 ? i32x4.shl(halves, 16) : halves;
  if (type == F16) floats = v128.and(i32x4.shr_s(floats, 3), i32x4.splat(0x8fffe000));
  else if (which >= 2) floats = v128.and(floats, i32x4.splat(0xffff0000));
  return which & 1 ? high(floats) : low(floats);
}
