// Kernels for packed codes and their scales. All may read and write a few values past their count.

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
  const straddles = shift + bits > 32;
  for (const end = at + count * 4; at < end; at += 16, next += 16, out += 16) {
    let codes = i32x4.shr_u(v128.load(at), shift);
    if (straddles) codes = v128.or(codes, i32x4.shl(v128.load(next), 32 - shift));
    v128.store(out, f32x4.convert_i32x4_s(v128.and(codes, mask)));
  }
}

/** `(value − zero point) × scale`, with a pair for each value. */
export function scaleEach(at: usize, count: usize, scales: usize, zeros: usize, out: usize): void {
  for (let index: usize = 0; index < count * 4; index += 16) {
    const centred = f32x4.sub(v128.load(at + index), v128.load(zeros + index));
    v128.store(out + index, f32x4.mul(centred, v128.load(scales + index)));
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
    for (let index: usize = 0; index < take * 4; index += 32) {
      v128.store(out + index, f32x4.mul(f32x4.sub(v128.load(at + index), zero), scale));
      v128.store(out + index, f32x4.mul(f32x4.sub(v128.load(at + index, 16), zero), scale), 16);
    }
    scales += 4;
    zeros += 4;
  }
}
