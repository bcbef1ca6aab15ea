// Each export decodes the blocks from `at` up to `end` into f32 at `out`.
import { byte, emit, field, half, minus, spread } from './blocks';

export { iq1_m, iq1_s, iq2_s, iq2_xs, iq2_xxs, iq3_s, iq3_xxs } from './gguf-grids';

/** 32 values: a scale, perhaps a minimum, perhaps their fifth bits, then their low nibbles. */
function nibbleBlocks(at: usize, end: usize, out: usize, hasMinimum: bool, hasFifth: bool): void {
  const fifths: usize = hasMinimum ? 4 : 2;
  const nibbles: usize = fifths + (hasFifth ? 4 : 0);
  const centre: i8 = hasMinimum ? 0 : hasFifth ? 16 : 8;
  for (; at < end; at += nibbles + 16) {
    const scale = half(at);
    const less: f32 = hasMinimum ? -half(at + 2) : 0;
    for (let side: u32 = 0; side < 2; side++, out += 64) {
      let codes = field(v128.load(at + nibbles), side * 4, 15);
      if (hasFifth) {
        const isHigh = spread(load<u16>(at + fifths + side * 2));
        codes = v128.or(codes, v128.and(isHigh, i8x16.splat(16)));
      }
      inline.always(emit(out, minus(codes, centre), scale, less));
    }
  }
}

export function q4_0(at: usize, end: usize, out: usize): void {
  nibbleBlocks(at, end, out, false, false);
}

export function q4_1(at: usize, end: usize, out: usize): void {
  nibbleBlocks(at, end, out, true, false);
}

export function q5_0(at: usize, end: usize, out: usize): void {
  nibbleBlocks(at, end, out, false, true);
}

export function q5_1(at: usize, end: usize, out: usize): void {
  nibbleBlocks(at, end, out, true, true);
}

export function q8_0(at: usize, end: usize, out: usize): void {
  for (; at < end; at += 34, out += 128) {
    const scale = half(at);
    inline.always(emit(out, v128.load(at, 2), scale));
    inline.always(emit(out + 64, v128.load(at, 18), scale));
  }
}

/** The two bits of each value in one of 16 groups, from the 64 bytes at `at`. */
function twoBits(at: usize, group: u32): v128 {
  return field(v128.load(at + (group >> 3) * 32 + (group & 1) * 16), group & 6, 3);
}

/** The same for one bit, from 32 bytes. */
function oneBit(at: usize, group: u32): v128 {
  return field(v128.load(at + (group & 1) * 16), group >> 1, 1);
}

export function q2_k(at: usize, end: usize, out: usize): void {
  for (; at < end; at += 84) {
    const scale = half(at + 80);
    const minimum = half(at + 82);
    for (let group: u32 = 0; group < 16; group++, out += 64) {
      const both = byte(at + group);
      emit(out, twoBits(at + 16, group), scale * f32(both & 15), minimum * f32(both >> 4));
    }
  }
}

export function q3_k(at: usize, end: usize, out: usize): void {
  for (; at < end; at += 110) {
    const scale = half(at + 108);
    for (let group: u32 = 0; group < 16; group++, out += 64) {
      const low = (byte(at + 96 + (group & 7)) >> ((group >> 3) * 4)) & 15;
      const high = (byte(at + 104 + (group & 3)) >> ((group >> 2) * 2)) & 3;
      const codes = v128.or(twoBits(at + 32, group), i16x8.shl(oneBit(at, group), 2));
      emit(out, minus(codes, 4), scale * f32(i32(low | (high << 4)) - 32));
    }
  }
}

/** 8 groups of 32, whose 6-bit scales and minimums are packed into 12 bytes. */
function groupedBlocks(at: usize, end: usize, out: usize, hasFifth: bool): void {
  const nibbles: usize = hasFifth ? 48 : 16;
  for (; at < end; at += nibbles + 128) {
    const scales = half(at);
    const minimums = half(at + 2);
    for (let group: u32 = 0; group < 8; group++, out += 128) {
      const first = byte(at + 4 + (group & 3));
      const second = byte(at + 8 + (group & 3));
      const third = byte(at + 12 + (group & 3));
      const scale = scales * f32(i32(group < 4 ? first & 63 : (third & 15) | ((first >> 6) << 4)));
      const less =
        minimums * f32(i32(group < 4 ? second & 63 : (third >> 4) | ((second >> 6) << 4)));
      const lows = at + nibbles + (group >> 1) * 32;
      let left = field(v128.load(lows), (group & 1) * 4, 15);
      let right = field(v128.load(lows, 16), (group & 1) * 4, 15);
      if (hasFifth) {
        left = v128.or(left, i16x8.shl(oneBit(at + 16, group * 2), 4));
        right = v128.or(right, i16x8.shl(oneBit(at + 16, group * 2 + 1), 4));
      }
      inline.always(emit(out, left, scale, less));
      inline.always(emit(out + 64, right, scale, less));
    }
  }
}

export function q4_k(at: usize, end: usize, out: usize): void {
  groupedBlocks(at, end, out, false);
}

export function q5_k(at: usize, end: usize, out: usize): void {
  groupedBlocks(at, end, out, true);
}

export function q6_k(at: usize, end: usize, out: usize): void {
  for (; at < end; at += 210) {
    const scale = half(at + 208);
    for (let group: u32 = 0; group < 16; group++, out += 64) {
      const low = field(v128.load(at + (group >> 3) * 64 + (group & 3) * 16), group & 4, 15);
      const codes = v128.or(low, i16x8.shl(twoBits(at + 128, group), 4));
      inline.always(emit(out, minus(codes, 32), scale * f32(load<i8>(at + 192 + group))));
    }
  }
}

/** 32 values whose nibbles choose from `levels`, the low nibbles first. */
function emitLevels(out: usize, nibbles: v128, levels: v128, scale: f32): void {
  inline.always(emit(out, i8x16.swizzle(levels, field(nibbles, 0, 15)), scale));
  inline.always(emit(out + 64, i8x16.swizzle(levels, field(nibbles, 4, 15)), scale));
}

function iq4Levels(): v128 {
  return i8x16(-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113);
}

export function iq4_nl(at: usize, end: usize, out: usize): void {
  for (; at < end; at += 18, out += 128) emitLevels(out, v128.load(at, 2), iq4Levels(), half(at));
}

export function iq4_xs(at: usize, end: usize, out: usize): void {
  for (; at < end; at += 136) {
    const scale = half(at);
    for (let group: u32 = 0; group < 8; group++, out += 128) {
      const low = (load<u32>(at, 4) >> (group * 4)) & 15;
      const high = (u32(load<u16>(at, 2)) >> (group * 2)) & 3;
      const factor = f32(i32(low | (high << 4)) - 32);
      emitLevels(out, v128.load(at + 8 + group * 16), iq4Levels(), scale * factor);
    }
  }
}

export function mxfp4(at: usize, end: usize, out: usize): void {
  const doubled = i8x16(0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12);
  for (; at < end; at += 17, out += 128) {
    const exponent = byte(at);
    const halved = exponent < 2 ? u32(0x200000) << exponent : (exponent - 1) << 23;
    emitLevels(out, v128.load(at, 1), doubled, reinterpret<f32>(halved));
  }
}

/** Five digits in base 3 to a byte, the first as the most significant of its fraction of 256. */
function emitDigits(out: usize, at: usize, count: usize, digits: u32, scale: f32): usize {
  for (let power: u32 = 1; digits > 0; digits--, power *= 3) {
    for (let index: usize = 0; index < count; index++, out += 4) {
      store<f32>(out, scale * f32(i32((((byte(at + index) * power) & 255) * 3) >> 8) - 1));
    }
  }
  return out;
}

export function tq1_0(at: usize, end: usize, out: usize): void {
  for (; at < end; at += 54) {
    const scale = half(at + 52);
    out = emitDigits(out, at, 32, 5, scale);
    out = emitDigits(out, at + 32, 16, 5, scale);
    out = emitDigits(out, at + 48, 4, 4, scale);
  }
}

export function tq2_0(at: usize, end: usize, out: usize): void {
  for (; at < end; at += 66) {
    const scale = half(at + 64);
    for (let group: u32 = 0; group < 16; group++, out += 64) {
      emit(out, minus(twoBits(at, group), 1), scale);
    }
  }
}
