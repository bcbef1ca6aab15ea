// Kernels for packed codes and their scales. All may read and write up to 15 values past their count.
// Their loops are unrolled, since a turn costs as much as its work.

/** Each of `count` bytes becomes the `width` bytes that it has in `table`. */
export function expand(at: usize, count: usize, table: usize, width: usize, out: usize): void {
  const end = at + count;
  if (width == 4) {
    for (; at < end; at += 4, out += 16) {
      let four = v128.load32_zero(table + usize(load<u8>(at)) * 4);
      four = v128.load32_lane(table + usize(load<u8>(at, 1)) * 4, four, 1);
      four = v128.load32_lane(table + usize(load<u8>(at, 2)) * 4, four, 2);
      v128.store(out, v128.load32_lane(table + usize(load<u8>(at, 3)) * 4, four, 3));
    }
  } else if (width == 8) {
    for (; at < end; at += 4, out += 32) {
      const first = v128.load64_zero(table + usize(load<u8>(at)) * 8);
      const third = v128.load64_zero(table + usize(load<u8>(at, 2)) * 8);
      v128.store(out, v128.load64_lane(table + usize(load<u8>(at, 1)) * 8, first, 1));
      v128.store(out, v128.load64_lane(table + usize(load<u8>(at, 3)) * 8, third, 1), 16);
    }
  } else {
    for (; at < end; at++, out += 16) v128.store(out, v128.load(table + usize(load<u8>(at)) * 16));
  }
}

const CONSTANTS = memory.data(16, 16);

/** V8 builds a constant anew at each use in a loop, and keeps one that was loaded in a register. */
function kept(constant: v128): v128 {
  v128.store(CONSTANTS, constant);
  return v128.load(CONSTANTS);
}

/** f8e4m3, by way of the two bytes of the bf16 that holds each exactly. */
export function widenE4m3(at: usize, count: usize, out: usize): void {
  const zero = i32x4.splat(0);
  const sizes = kept(i8x16.splat(127));
  const seven = kept(i8x16.splat(7));
  const topFour = kept(i8x16.splat(-16));
  const bias = kept(i8x16.splat(0x3c));
  const subnormalLows = kept(i64x2(0x60402000c0800000, 0));
  const subnormalHighs = kept(i64x2(0x3c3c3c3c3b3b3b00, 0));
  for (const end = at + count; at < end; at += 16, out += 64) {
    const codes = v128.load(at);
    const size = v128.and(codes, sizes);
    const isNormal = i8x16.gt_s(size, seven);
    const place = v128.or(size, isNormal);
    const normalLow = v128.and(i16x8.shl(size, 4), topFour);
    const normalHigh = i8x16.add(v128.and(i16x8.shr_u(size, 4), seven), bias);
    const low = v128.or(v128.and(normalLow, isNormal), i8x16.swizzle(subnormalLows, place));
    const unsigned = v128.or(v128.and(normalHigh, isNormal), i8x16.swizzle(subnormalHighs, place));
    // All ones make a NaN of the code that is one.
    const high = v128.or(v128.or(unsigned, i8x16.eq(size, sizes)), v128.xor(codes, size));
    const first = i8x16.shuffle(low, high, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    const last = i8x16.shuffle(
      low,
      high,
      8,
      24,
      9,
      25,
      10,
      26,
      11,
      27,
      12,
      28,
      13,
      29,
      14,
      30,
      15,
      31,
    );
    v128.store(out, i16x8.shuffle(zero, first, 0, 8, 1, 9, 2, 10, 3, 11));
    v128.store(out, i16x8.shuffle(zero, first, 4, 12, 5, 13, 6, 14, 7, 15), 16);
    v128.store(out, i16x8.shuffle(zero, last, 0, 8, 1, 9, 2, 10, 3, 11), 32);
    v128.store(out, i16x8.shuffle(zero, last, 4, 12, 5, 13, 6, 14, 7, 15), 48);
  }
}

export function widenI8(at: usize, count: usize, out: usize): void {
  for (const end = at + count; at < end; at += 16, out += 64) {
    const first = v128.load8x8_s(at);
    const last = v128.load8x8_s(at, 8);
    v128.store(out, f32x4.convert_i32x4_s(i32x4.extend_low_i16x8_s(first)));
    v128.store(out, f32x4.convert_i32x4_s(i32x4.extend_high_i16x8_s(first)), 16);
    v128.store(out, f32x4.convert_i32x4_s(i32x4.extend_low_i16x8_s(last)), 32);
    v128.store(out, f32x4.convert_i32x4_s(i32x4.extend_high_i16x8_s(last)), 48);
  }
}

/** Codes of any number of bits, the first in the lowest, each as its place in `levels`. */
export function expandBits(at: usize, count: usize, levels: usize, bits: u32, out: usize): void {
  const mask = (u32(1) << bits) - 1;
  for (let bit: u32 = 0, end = out + count * 4; out < end; out += 4, bit += bits) {
    store<f32>(out, load<f32>(levels + ((load<u32>(at + (bit >> 3)) >> (bit & 7)) & mask) * 4));
  }
}

/** Values 0, 2, 4, 6, 1, 3, 5, 7 of each eight into their order. */
export function interleave(at: usize, count: usize): void {
  for (const end = at + count * 4; at < end; at += 32) {
    const even = v128.load(at);
    const odd = v128.load(at, 16);
    v128.store(at, f32x4.shuffle(even, odd, 0, 4, 1, 5));
    v128.store(at, f32x4.shuffle(even, odd, 2, 6, 3, 7), 16);
  }
}

/** One code from each word at `at`, from bit `shift` on, and on into the words at `next`. */
export function extract(
  at: usize,
  next: usize,
  count: usize,
  shift: u32,
  bits: u32,
  out: usize,
): void {
  const mask = i32x4.splat((1 << bits) - 1);
  const end = at + count * 4;
  if (shift + bits > 32) {
    for (; at < end; at += 16, next += 16, out += 16) {
      const codes = v128.or(
        i32x4.shr_u(v128.load(at), shift),
        i32x4.shl(v128.load(next), 32 - shift),
      );
      v128.store(out, f32x4.convert_i32x4_s(v128.and(codes, mask)));
    }
    return;
  }
  for (; at < end; at += 64, out += 64) {
    v128.store(out, inline.always(codesIn(v128.load(at), shift, mask)));
    v128.store(out, inline.always(codesIn(v128.load(at, 16), shift, mask)), 16);
    v128.store(out, inline.always(codesIn(v128.load(at, 32), shift, mask)), 32);
    v128.store(out, inline.always(codesIn(v128.load(at, 48), shift, mask)), 48);
  }
}

function codesIn(words: v128, shift: u32, mask: v128): v128 {
  return f32x4.convert_i32x4_s(v128.and(i32x4.shr_u(words, shift), mask));
}

function scaled(values: v128, zeros: v128, scales: v128): v128 {
  return f32x4.mul(f32x4.sub(values, zeros), scales);
}

/** `(value − zero point) × scale`, with a pair for each value. */
export function scaleEach(at: usize, count: usize, scales: usize, zeros: usize, out: usize): void {
  for (const end = at + count * 4; at < end; at += 64, scales += 64, zeros += 64, out += 64) {
    v128.store(out, scaled(v128.load(at), v128.load(zeros), v128.load(scales)));
    v128.store(out, scaled(v128.load(at, 16), v128.load(zeros, 16), v128.load(scales, 16)), 16);
    v128.store(out, scaled(v128.load(at, 32), v128.load(zeros, 32), v128.load(scales, 32)), 32);
    v128.store(out, scaled(v128.load(at, 48), v128.load(zeros, 48), v128.load(scales, 48)), 48);
  }
}

/** The same with the pair whose number `groups` lists for each value. It reads nothing past `count`. */
export function scaleListed(
  at: usize,
  count: usize,
  groups: usize,
  scales: usize,
  zeros: usize,
  out: usize,
): void {
  for (let index: usize = 0; index < count * 4; index += 4) {
    const pair = load<u32>(groups + index) * 4;
    const centred = load<f32>(at + index) - load<f32>(zeros + pair);
    store<f32>(out + index, centred * load<f32>(scales + pair));
  }
}

/** The same with one pair for the first `take` values, and one for each `length` after them. */
export function scaleGroups(
  at: usize,
  count: usize,
  take: usize,
  length: usize,
  scales: usize,
  zeros: usize,
  out: usize,
): void {
  for (; count > 0; count -= take, at += take * 4, out += take * 4, take = length) {
    take = min(take, count);
    const scale = v128.load32_splat(scales);
    const zero = v128.load32_splat(zeros);
    for (let from = at, to = out; from < at + take * 4; from += 64, to += 64) {
      v128.store(to, scaled(v128.load(from), zero, scale));
      v128.store(to, scaled(v128.load(from, 16), zero, scale), 16);
      v128.store(to, scaled(v128.load(from, 32), zero, scale), 32);
      v128.store(to, scaled(v128.load(from, 48), zero, scale), 48);
    }
    scales += 4;
    zeros += 4;
  }
}
