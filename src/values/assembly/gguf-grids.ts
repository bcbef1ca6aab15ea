// GGUF's types whose codes choose eight or four values at once from a `grid` of signed bytes. A block
// is 32 such eights.
import { byte, emit8, half, halfOf, spread } from './blocks';

function eightOf(grid: usize, index: u32): v128 {
  return v128.load64_zero(grid + index * 8);
}

function foursOf(grid: usize, first: u32, second: u32): v128 {
  return i32x4(load<i32>(grid + first * 4), load<i32>(grid + second * 4), 0, 0);
}

/** The eighth sign makes the number of negative values even. */
function withParity(signs: u32): u32 {
  return (signs & 127) | ((popcnt(signs & 127) & 1) << 7);
}

function emitSigned(out: usize, sizes: v128, signs: u32, scale: f32): void {
  const codes = v128.bitselect(i8x16.neg(sizes), sizes, spread(signs));
  emit8(out, i16x8.extend_low_i8x16_s(codes), scale, 0);
}

function nibble(at: usize, index: u32): u32 {
  return (byte(at + (index >> 1)) >> ((index & 1) * 4)) & 15;
}

function odd(step: u32): f32 {
  return f32(step) * 2 + 1;
}

export function iq2_xxs(at: usize, end: usize, out: usize, grid: usize): void {
  for (; at < end; at += 66) {
    for (let eight: u32 = 0; eight < 32; eight++, out += 32) {
      const group = at + 2 + (eight >> 2) * 8;
      const word = load<u32>(group, 4);
      const signs = withParity(word >> ((eight & 3) * 7));
      emitSigned(
        out,
        eightOf(grid, byte(group + (eight & 3))),
        signs,
        (half(at) * odd(word >> 28)) / 8,
      );
    }
  }
}

export function iq2_xs(at: usize, end: usize, out: usize, grid: usize): void {
  for (; at < end; at += 74) {
    for (let eight: u32 = 0; eight < 32; eight++, out += 32) {
      const code = u32(load<u16>(at + 2 + eight * 2));
      const scale = (half(at) * odd(nibble(at + 66, eight >> 1))) / 8;
      emitSigned(out, eightOf(grid, code & 511), withParity(code >> 9), scale);
    }
  }
}

export function iq2_s(at: usize, end: usize, out: usize, grid: usize): void {
  for (; at < end; at += 82) {
    for (let eight: u32 = 0; eight < 32; eight++, out += 32) {
      const high = (byte(at + 66 + (eight >> 2)) >> ((eight & 3) * 2)) & 3;
      const scale = (half(at) * odd(nibble(at + 74, eight >> 1))) / 8;
      emitSigned(
        out,
        eightOf(grid, byte(at + 2 + eight) | (high << 8)),
        byte(at + 34 + eight),
        scale,
      );
    }
  }
}

export function iq3_xxs(at: usize, end: usize, out: usize, grid: usize): void {
  for (; at < end; at += 98) {
    for (let eight: u32 = 0; eight < 32; eight++, out += 32) {
      const word = load<u32>(at + 66 + (eight >> 2) * 4);
      const sizes = foursOf(grid, byte(at + 2 + eight * 2), byte(at + 3 + eight * 2));
      emitSigned(
        out,
        sizes,
        withParity(word >> ((eight & 3) * 7)),
        (half(at) * odd(word >> 28)) / 4,
      );
    }
  }
}

export function iq3_s(at: usize, end: usize, out: usize, grid: usize): void {
  for (; at < end; at += 110) {
    for (let eight: u32 = 0; eight < 32; eight++, out += 32) {
      const high = byte(at + 66 + (eight >> 2)) >> ((eight & 3) * 2);
      const first = byte(at + 2 + eight * 2) | ((high & 1) << 8);
      const second = byte(at + 3 + eight * 2) | ((high & 2) << 7);
      const scale = half(at) * odd(nibble(at + 106, eight >> 2));
      emitSigned(out, foursOf(grid, first, second), byte(at + 74 + eight), scale);
    }
  }
}

/** Values of −1, 0 and 1, all moved up or down by an eighth. */
function emitMoved(out: usize, codes: v128, isDown: bool, scale: f32): void {
  const eighths = i16x8.shl(i16x8.extend_low_i8x16_s(codes), 3);
  emit8(out, i16x8.add(eighths, i16x8.splat(isDown ? -1 : 1)), scale / 8, 0);
}

export function iq1_s(at: usize, end: usize, out: usize, grid: usize): void {
  for (; at < end; at += 50) {
    for (let eight: u32 = 0; eight < 32; eight++, out += 32) {
      const word = u32(load<u16>(at + 34 + (eight >> 2) * 2));
      const index = byte(at + 2 + eight) | (((word >> ((eight & 3) * 3)) & 7) << 8);
      emitMoved(out, eightOf(grid, index), word >= 0x8000, half(at) * odd((word >> 12) & 7));
    }
  }
}

export function iq1_m(at: usize, end: usize, out: usize, grid: usize): void {
  for (; at < end; at += 56) {
    // The block's own scale lies in the top four bits of each of four words.
    let bits: u32 = 0;
    for (let word: u32 = 0; word < 4; word++) bits |= (byte(at + 49 + word * 2) >> 4) << (word * 4);
    for (let eight: u32 = 0; eight < 32; eight++, out += 32) {
      const high = nibble(at + 32, eight);
      const step = (u32(load<u16>(at + 48 + (eight >> 3) * 2)) >> (((eight >> 1) & 3) * 3)) & 7;
      const index = byte(at + eight) | ((high & 7) << 8);
      emitMoved(out, eightOf(grid, index), high >= 8, halfOf(bits) * odd(step));
    }
  }
}
