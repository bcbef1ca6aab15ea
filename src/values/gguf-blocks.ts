import { DTYPES } from '../model/dtypes';
import { FLOAT_TABLES } from './small-floats';

/** Fills `out` from `to` on with the block at `at`. `half` reads an f16 at an offset in `bytes`. */
type BlockDecoder = (
  bytes: Uint8Array,
  at: number,
  half: (at: number) => number,
  out: Float32Array,
  to: number,
) => void;

/** 32 values: a scale, perhaps a minimum, perhaps their fifth bits, then their low nibbles. */
function nibbleBlock(hasMinimum: boolean, hasFifthBit: boolean): BlockDecoder {
  const fifths = hasMinimum ? 4 : 2;
  const nibbles = fifths + (hasFifthBit ? 4 : 0);
  const centre = hasMinimum ? 0 : hasFifthBit ? 16 : 8;
  return (bytes, at, half, out, to) => {
    const scale = half(at);
    const minimum = hasMinimum ? half(at + 2) : -0;
    for (let i = 0; i < 32; i++) {
      const low = (bytes[at + nibbles + (i & 15)]! >> ((i >> 4) * 4)) & 15;
      const high = hasFifthBit ? (bytes[at + fifths + (i >> 3)]! >> (i & 7)) & 1 : 0;
      out[to + i] = ((low | (high << 4)) - centre) * scale + minimum;
    }
  };
}

/** 8 groups of 32, whose 6-bit scales and minimums are packed into 12 bytes. */
function groupedBlock(hasFifthBit: boolean): BlockDecoder {
  const nibbles = hasFifthBit ? 48 : 16;
  return (bytes, at, half, out, to) => {
    for (let group = 0; group < 8; group++) {
      const packed = at + 4 + (group & 3);
      const [first, second, third] = [bytes[packed]!, bytes[packed + 4]!, bytes[packed + 8]!];
      const scale = half(at) * (group < 4 ? first & 63 : (third & 15) | ((first >> 6) << 4));
      const minimum =
        half(at + 2) * (group < 4 ? second & 63 : (third >> 4) | ((second >> 6) << 4));
      const lows = at + nibbles + (group >> 1) * 32;
      for (let i = 0; i < 32; i++) {
        const low = (bytes[lows + i]! >> ((group & 1) * 4)) & 15;
        const high = hasFifthBit ? (bytes[at + 16 + i]! >> group) & 1 : 0;
        out[to + group * 32 + i] = scale * (low | (high << 4)) - minimum;
      }
    }
  };
}

/** Two bits of value `i` of 256, from the 64 bytes at `at`. */
const twoBits = (bytes: Uint8Array, at: number, i: number): number =>
  (bytes[at + (i >> 7) * 32 + (i & 31)]! >> (((i >> 5) & 3) * 2)) & 3;

const signed = (byte: number): number => (byte << 24) >> 24;

const DECODERS = {
  q4_0: nibbleBlock(false, false),
  q4_1: nibbleBlock(true, false),
  q5_0: nibbleBlock(false, true),
  q5_1: nibbleBlock(true, true),
  q8_0(bytes, at, half, out, to) {
    const scale = half(at);
    for (let i = 0; i < 32; i++) out[to + i] = signed(bytes[at + 2 + i]!) * scale;
  },
  q2_k(bytes, at, half, out, to) {
    for (let group = 0; group < 16; group++) {
      const scale = half(at + 80) * (bytes[at + group]! & 15);
      const minimum = half(at + 82) * (bytes[at + group]! >> 4);
      for (let i = group * 16; i < group * 16 + 16; i++) {
        out[to + i] = scale * twoBits(bytes, at + 16, i) - minimum;
      }
    }
  },
  q3_k(bytes, at, half, out, to) {
    for (let group = 0; group < 16; group++) {
      const low = (bytes[at + 96 + (group & 7)]! >> ((group >> 3) * 4)) & 15;
      const high = (bytes[at + 104 + (group & 3)]! >> ((group >> 2) * 2)) & 3;
      const scale = half(at + 108) * ((low | (high << 4)) - 32);
      for (let i = group * 16; i < group * 16 + 16; i++) {
        const third = (bytes[at + (i & 31)]! >> (i >> 5)) & 1;
        out[to + i] = scale * ((twoBits(bytes, at + 32, i) | (third << 2)) - 4);
      }
    }
  },
  q4_k: groupedBlock(false),
  q5_k: groupedBlock(true),
  q6_k(bytes, at, half, out, to) {
    for (let group = 0; group < 16; group++) {
      const scale = half(at + 208) * signed(bytes[at + 192 + group]!);
      for (let i = group * 16; i < group * 16 + 16; i++) {
        const low = (bytes[at + (i >> 7) * 64 + (i & 63)]! >> (((i >> 6) & 1) * 4)) & 15;
        out[to + i] = scale * ((low | (twoBits(bytes, at + 128, i) << 4)) - 32);
      }
    }
  },
} satisfies Record<string, BlockDecoder>;

export function decodeBlocks(
  dtype: keyof typeof DECODERS,
  bytes: Uint8Array,
  out: Float32Array,
  bigEndian: boolean,
): void {
  const { blockBytes, blockValues } = DTYPES[dtype];
  const table = FLOAT_TABLES.f16();
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const half = (at: number): number => table[view.getUint16(at, !bigEndian)]!;
  const decode = DECODERS[dtype];
  for (let at = 0, to = 0; at < bytes.length; at += blockBytes, to += blockValues) {
    decode(bytes, at, half, out, to);
  }
}
