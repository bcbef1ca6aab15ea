// The WebAssembly kernels, for values that an f32 holds exactly. They sum in doubles.
import { BLOCK_VALUES } from '../../values/blocks';
import { sharedWasm } from '../../bytes/wasm';
import type { Widening } from '../../values/widen';
import binary from './assembly/kernels?wasm';
import type { KernelType } from './block';
import type { Moments } from './moments';
import { noMovement, type Movement } from './movement';
import { MOST_ROWS, type Segments } from './rows';

interface Kernels extends Widening {
  results(): number;
  sums(type: number, at: number, count: number, first: number, length: number, out: number): void;
  steps(
    type: number,
    a: number,
    b: number,
    count: number,
    first: number,
    length: number,
    out: number,
  ): void;
  columnSums(
    a: number,
    b: number,
    count: number,
    first: number,
    period: number,
    sums: number,
  ): void;
  sumsOfFinite(at: number, count: number, centre: number): void;
  sumsOfPair(a: number, b: number, count: number): void;
  clearNonFinite(a: number, b: number, count: number): void;
}

/** At most `BLOCK_VALUES` values. */
export interface Narrow {
  readonly dtype: KernelType;
  readonly bytes: Uint8Array;
}

/** As `assembly/stored.ts` numbers them. */
const TYPES = { f32: 0, f16: 1, bf16: 2 };

/** The kernels for values that are not all finite take a multiple of this many values. */
const LANES = 8;

/** A variance below this share of the mean's square has lost digits, so it is summed again. */
const CANCELLING = 1e-3;

/** Where two sums of squares are further apart, a·b no longer follows from them and the distance. */
const LOPSIDED = 1e4;

const SLOT_BYTES = BLOCK_VALUES * 4;
const slotAt = (index: number): number => index * SLOT_BYTES;
const [BEFORE, AFTER, WIDE_BEFORE, WIDE_AFTER, SEGMENTS] = [
  slotAt(0),
  slotAt(1),
  slotAt(2),
  slotAt(3),
  slotAt(4),
];
const ROW_SUMS = SEGMENTS + BLOCK_VALUES * 8;
const HELD = ROW_SUMS + 2 * MOST_ROWS * 8;
/** Costs nothing until it is used, and is then kept: fresh memory is a page fault for every 4 KiB. */
export const HELD_BYTES = 56 * 2 ** 20;

const kernels = sharedWasm<Kernels>(binary, HELD + HELD_BYTES);
const NO_SUMS = new Float64Array();
let answers: Float64Array | undefined;

function answered(): Float64Array {
  const { exports, bytes } = kernels();
  return (answers ??= new Float64Array(bytes.buffer, exports.results(), 8));
}

const lengthOf = ({ dtype, bytes }: Narrow): number => bytes.length / (dtype === 'f32' ? 4 : 2);
const padded = (count: number): number => Math.ceil(count / LANES) * LANES;

/** Memory in which the kernels read values without a copy. */
export function heldMemory(): Uint8Array {
  const { bytes, room } = kernels();
  return bytes.subarray(room + HELD, room + HELD + HELD_BYTES);
}

/** The values within the kernels' memory: where they are, or copied to a slot. */
export function staged(values: Narrow, slot = AFTER): Narrow {
  const { bytes, room } = kernels();
  if (values.bytes.buffer === bytes.buffer) return values;
  const copy = bytes.subarray(room + slot, room + slot + values.bytes.length);
  copy.set(values.bytes);
  return { dtype: values.dtype, bytes: copy };
}

/** Copies staged values to a slot as f32, followed by `filler` up to a multiple of the lanes. */
function widened(values: Narrow, slot: number, filler: number): number {
  const { exports, bytes, room } = kernels();
  const count = lengthOf(values);
  const at = room + slot;
  if (values.dtype === 'f32') bytes.set(values.bytes, at);
  if (values.dtype === 'f16') exports.widenF16(values.bytes.byteOffset, at, count);
  if (values.dtype === 'bf16') exports.widenBf16(values.bytes.byteOffset, at, count);
  if (count % LANES > 0) new Float32Array(bytes.buffer, at, padded(count)).fill(filler, count);
  return at;
}

/** The last arguments of a kernel that sums by segment. */
function cutInto(count: number, cut?: Segments): [number, number, number, number] {
  const { firstLength = count, length = count } = cut && 'length' in cut ? cut : {};
  return [count, Math.min(firstLength, count), Math.min(length, count), kernels().room + SEGMENTS];
}

/** A transposed block adds to nearly every row, so the squares and the steps stay here between blocks. */
const loans: ({ readonly owner: Float64Array; readonly here: Float64Array } | undefined)[] = [];

function borrowed(slot: 0 | 1, owner: Float64Array): Float64Array {
  const loan = loans[slot];
  if (loan?.owner === owner) return loan.here;
  loan?.owner.set(loan.here);
  const { bytes, room } = kernels();
  const here = new Float64Array(bytes.buffer, room + ROW_SUMS + slot * MOST_ROWS * 8, owner.length);
  here.set(owner);
  loans[slot] = { owner, here };
  return here;
}

/** Brings up to date the sums that transposed blocks were added to. */
export function settleRowSums(): void {
  for (const loan of loans.splice(0)) loan?.owner.set(loan.here);
}

/** What that kernel left, until the next. Values that take turns leave nothing: see `settleRowSums`. */
function segmentSums(cut: Segments, after: Narrow, before?: Narrow): Float64Array {
  const { exports, bytes, room } = kernels();
  const count = lengthOf(after);
  if ('length' in cut) {
    const segments = 1 + Math.ceil(Math.max(0, count - cut.firstLength) / cut.length);
    return new Float64Array(bytes.buffer, room + SEGMENTS, segments);
  }
  const asF32 = (values: Narrow, slot: number): number =>
    values.dtype === 'f32' ? values.bytes.byteOffset : widened(values, slot, 0);
  const [a, b] = [before ? asF32(before, WIDE_BEFORE) : 0, asF32(after, WIDE_AFTER)];
  const sums = borrowed(before ? 1 : 0, cut.sums);
  exports.columnSums(a, b, count, cut.firstRow, sums.length, sums.byteOffset);
  return NO_SUMS;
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

/** Of staged values. The squares of their `segments` are void where a value is not finite. */
export function simdMoments(
  values: Narrow,
  cut?: Segments,
): { moments: Moments; segments?: Float64Array } {
  const length = lengthOf(values);
  kernels().exports.sums(TYPES[values.dtype], values.bytes.byteOffset, ...cutInto(length, cut));
  const segments = cut && segmentSums(cut, values);
  let moments = Number.isFinite(answered()[3]) ? momentsAbout(0, length) : undefined;
  if (moments && isSharp(moments)) return { moments, segments };
  const at = widened(values, WIDE_AFTER, NaN);
  moments ??= finiteMoments(at, length, 0);
  if (moments.count === 0 || isSharp(moments)) return { moments, segments };
  return { moments: finiteMoments(at, length, Math.fround(moments.mean)), segments };
}

/** Takes every sum anew, over the positions where both are finite. */
function fullMovement(before: Narrow, after: Narrow): Movement {
  const { exports } = kernels();
  const sums = answered();
  const length = lengthOf(after);
  const [a, b] = [widened(before, WIDE_BEFORE, 0), widened(after, WIDE_AFTER, 0)];
  exports.clearNonFinite(a, b, padded(length));
  const [changed, count] = [sums[0]!, length - sums[1]!];
  if (count === 0) return { ...noMovement(), changed };
  exports.sumsOfPair(a, b, padded(length));
  const movement = answeredMovement(count, sums[3]!, sums[4]!, sums[5]!);
  return { ...movement, changed: changed + movement.changed };
}

function answeredMovement(count: number, before: number, after: number, dot: number): Movement {
  const sums = answered();
  return {
    changed: sums[0]!,
    count,
    maxAbs: sums[1]!,
    rmsStep: Math.sqrt(sums[2]! / count),
    rmsBefore: Math.sqrt(before / count),
    rmsAfter: Math.sqrt(after / count),
    cosine: before && after && dot / Math.sqrt(before * after),
  };
}

/** Values with their sum of squares, which is NaN where that is unknown or a value is not finite. */
export interface Summed extends Narrow {
  readonly squares: number;
}

/** `after` is staged. The squared steps of the `segments` are void where a value is not finite. */
export function simdMovement(
  before: Summed,
  after: Summed,
  cut?: Segments,
): { movement: Movement; segments?: Float64Array } {
  const length = lengthOf(after);
  const held = staged(before, BEFORE);
  const [type, a, b] =
    before.dtype === after.dtype
      ? [after.dtype, held.bytes.byteOffset, after.bytes.byteOffset]
      : (['f32', widened(held, WIDE_BEFORE, 0), widened(after, WIDE_AFTER, 0)] as const);
  const [least, most] = [
    Math.min(before.squares, after.squares),
    Math.max(before.squares, after.squares),
  ];
  const isEnough = least === 0 || most < least * LOPSIDED;
  if (isEnough || cut) kernels().exports.steps(TYPES[type], a, b, ...cutInto(length, cut));
  const segments = cut && segmentSums(cut, after, held);
  if (!isEnough) return { movement: fullMovement(held, after), segments };
  const dot = (before.squares + after.squares - answered()[2]!) / 2;
  return { movement: answeredMovement(length, before.squares, after.squares, dot), segments };
}
