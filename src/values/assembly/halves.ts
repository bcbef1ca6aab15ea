// f16 and bf16 to f32. Both functions read and write up to 7 values past `count`.

/** Four f16, each in the top of a 32-bit lane. No step meets a subnormal f32, which is slow. */
function f16Lanes(tops: v128): v128 {
  const sign = v128.and(tops, i32x4.splat(0x80000000));
  const bits = i32x4.shr_u(v128.xor(tops, sign), 3);
  const rebias = i32x4.splat(112 << 23);
  const isSpecial = i32x4.gt_s(bits, i32x4.splat((31 << 23) - 1));
  const normal = i32x4.add(i32x4.add(bits, rebias), v128.and(isSpecial, rebias));
  const smallestNormal = i32x4.splat(113 << 23);
  const subnormal = f32x4.sub(v128.or(bits, smallestNormal), smallestNormal);
  const isSubnormal = i32x4.gt_s(i32x4.splat(1 << 23), bits);
  return v128.or(v128.bitselect(subnormal, normal, isSubnormal), sign);
}

export function widenF16(from: usize, to: usize, count: usize): void {
  for (const end = from + count * 2; from < end; from += 16, to += 32) {
    const halves = v128.load(from);
    v128.store(to, f16Lanes(i32x4.shl(i32x4.extend_low_i16x8_u(halves), 16)));
    v128.store(to, f16Lanes(i32x4.shl(i32x4.extend_high_i16x8_u(halves), 16)), 16);
  }
}

export function widenBf16(from: usize, to: usize, count: usize): void {
  const zero = i32x4.splat(0);
  for (const end = from + count * 2; from < end; from += 16, to += 32) {
    const halves = v128.load(from);
    v128.store(to, i16x8.shuffle(zero, halves, 0, 8, 1, 9, 2, 10, 3, 11));
    v128.store(to, i16x8.shuffle(zero, halves, 4, 12, 5, 13, 6, 14, 7, 15), 16);
  }
}
