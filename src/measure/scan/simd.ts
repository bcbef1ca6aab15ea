// The WebAssembly kernels, for values that an f32 holds exactly. They sum in doubles.
import { BLOCK_VALUES } from '../../values/blocks';
import { lazyWasm } from '../../values/wasm';
import type { Widening } from '../../values/widen';
import binary from './assembly/kernels?wasm';
import type { Moments } from './moments';
import { noMovement, type Movement } from './movement';

interface Kernels extends Widening {
  results(): number;
  sumsOfF32(at: number, count: number): void;
  sumsOfHalves(at: number, count: number, isF16: boolean): void;
  sumsOfFinite(at: number, count: number, centre: number): void;
  sumsOfPair(a: number, b: number, count: number): void;
  clearNonFinite(a: number, b: number, count: number): void;
}

/** At most `BLOCK_VALUES` values. */
export interface Narrow {
  readonly dtype: 'f32' | 'f16' | 'bf16';
  readonly bytes: Uint8Array;
}

/** The kernels take a multiple of this many values. */
const LANES = 8;

/** A variance below this share of the mean's square has lost digits, so it is summed again. */
const CANCELLING = 1e-3;

const SLOT_BYTES = BLOCK_VALUES * 4;
const [FIRST, SECOND, HALVES] = [0, SLOT_BYTES, 2 * SLOT_BYTES];

const kernels = lazyWasm<Kernels>(binary, 3 * SLOT_BYTES);
let answers: Float64Array | undefined;

function answered(): Float64Array {
  const { exports, bytes } = kernels();
  return (answers ??= new Float64Array(bytes.buffer, exports.results(), 8));
}

const lengthOf = ({ dtype, bytes }: Narrow): number => bytes.length / (dtype === 'f32' ? 4 : 2);
const padded = (count: number): number => Math.ceil(count / LANES) * LANES;

/** Puts the values in a slot as f32, followed by `filler` up to a multiple of the lanes. */
function load(values: Narrow, slot: number, filler: number): number {
  const { exports, bytes, room } = kernels();
  const count = lengthOf(values);
  const at = room + slot;
  bytes.set(values.bytes, values.dtype === 'f32' ? at : room + HALVES);
  if (values.dtype === 'f16') exports.widenF16(room + HALVES, at, count);
  if (values.dtype === 'bf16') exports.widenBf16(room + HALVES, at, count);
  if (count % LANES > 0) new Float32Array(bytes.buffer, at, padded(count)).fill(filler, count);
  return at;
}

/** The kernel's answer, for `count` finite values that were summed about `centre`. */
function momentsAbout(centre: number, count: number): Moments {
  const sums = answered();
  const [min, max, zeros, drift] = [sums[0]!, sums[1]!, sums[2]!, sums[3]! / count];
  const mean = min === max ? min : centre + drift;
  const std = min === max ? 0 : Math.sqrt(Math.max(0, sums[4]! / count - drift * drift));
  return { nan: 0, posInf: 0, negInf: 0, zeros, count, min, max, mean, std };
}

const isSharp = ({ min, max, mean, std }: Moments): boolean =>
  min === max || std * std > mean * mean * CANCELLING;

function finiteMoments(at: number, length: number, centre: number): Moments {
  kernels().exports.sumsOfFinite(at, padded(length), centre);
  const sums = answered();
  const [nan, posInf, negInf] = [sums[5]! - (padded(length) - length), sums[6]!, sums[7]!];
  return { ...momentsAbout(centre, length - nan - posInf - negInf), nan, posInf, negInf };
}

export function simdMoments(values: Narrow): Moments {
  const { exports, bytes, room } = kernels();
  const length = lengthOf(values);
  let rough: Moments | undefined;
  if (length % LANES === 0) {
    bytes.set(values.bytes, room);
    if (values.dtype === 'f32') exports.sumsOfF32(room, length);
    else exports.sumsOfHalves(room, length, values.dtype === 'f16');
    if (Number.isFinite(answered()[3])) rough = momentsAbout(0, length);
    if (rough && isSharp(rough)) return rough;
  }
  const at = load(values, FIRST, NaN);
  rough ??= finiteMoments(at, length, 0);
  if (rough.count === 0 || isSharp(rough)) return rough;
  return finiteMoments(at, length, Math.fround(rough.mean));
}

export function simdMovement(before: Narrow, after: Narrow): Movement {
  const { exports } = kernels();
  const sums = answered();
  const length = lengthOf(after);
  const [a, b] = [load(before, FIRST, 0), load(after, SECOND, 0)];
  let [changed, count] = [0, length];
  exports.sumsOfPair(a, b, padded(length));
  if (!Number.isFinite(sums[2])) {
    exports.clearNonFinite(a, b, padded(length));
    changed = sums[0]!;
    count -= sums[1]!;
    if (count === 0) return { ...noMovement(), changed };
    exports.sumsOfPair(a, b, padded(length));
  }
  return {
    changed: changed + sums[0]!,
    count,
    maxAbs: sums[1]!,
    rmsStep: Math.sqrt(sums[2]! / count),
    rmsBefore: Math.sqrt(sums[3]! / count),
    rmsAfter: Math.sqrt(sums[4]! / count),
    cosine: sums[5]! && sums[5]! / Math.sqrt(sums[3]! * sums[4]!),
  };
}
