// Tensors in every layout with their values known, and plain references for what is measured.
import { randomLcg } from 'd3';
import fc from 'fast-check';
import { blobOrigin } from '../../src/bytes/blob';
import { joinedOrigin } from '../../src/bytes/joined';
import { DTYPES, type DType } from '../../src/model/dtypes';
import { countOf, rowMajorStrides, unravel } from '../../src/model/tensor';
import type { Piece, Tensor } from '../../src/model/tensor';
import { tensorOf } from './tensors';

const PLAIN_DTYPES = (Object.keys(DTYPES) as DType[]).filter(
  (dtype) => DTYPES[dtype].kind !== 'block',
);

export function seeded(seed: number) {
  const random = randomLcg(seed);
  return (below: number) => Math.floor(random() * below);
}

function half(bits: number) {
  const [exponent, fraction] = [(bits >> 10) & 31, bits & 1023];
  const special = fraction ? NaN : Infinity;
  const finite = exponent ? (1024 + fraction) * 2 ** (exponent - 25) : fraction * 2 ** -24;
  return (bits >> 15 ? -1 : 1) * (exponent === 31 ? special : finite);
}

function e4m3(bits: number) {
  const [exponent, fraction] = [(bits >> 3) & 15, bits & 7];
  const size = exponent ? (8 + fraction) * 2 ** (exponent - 10) : fraction * 2 ** -9;
  return (bits & 127) === 127 ? NaN : (bits >> 7 ? -1 : 1) * size;
}

function fnuz(bits: number, fractionBits: number, bias: number) {
  const [exponent, fraction] = [
    (bits & 127) >> fractionBits,
    (bits % 2 ** fractionBits) / 2 ** fractionBits,
  ];
  const size = exponent ? (1 + fraction) * 2 ** (exponent - bias) : fraction * 2 ** (1 - bias);
  return bits === 128 ? NaN : (bits >> 7 ? -1 : 1) * size;
}

function magnitude(real: number, imaginary: number) {
  const plain = Math.sqrt(real * real + imaginary * imaginary);
  return plain > 1e-145 && plain < Infinity ? plain : Math.hypot(real, imaginary);
}

const word = new DataView(new ArrayBuffer(4));
const exact = (value: bigint) => (Number.isSafeInteger(Number(value)) ? Number(value) : value);

const GETTERS: Record<string, (view: DataView, at: number, little: boolean) => number | bigint> = {
  bool: (view, at) => (view.getUint8(at) ? 1 : 0),
  u8: (view, at) => view.getUint8(at),
  i8: (view, at) => view.getInt8(at),
  u16: (view, at, little) => view.getUint16(at, little),
  i16: (view, at, little) => view.getInt16(at, little),
  u32: (view, at, little) => view.getUint32(at, little),
  i32: (view, at, little) => view.getInt32(at, little),
  u64: (view, at, little) => exact(view.getBigUint64(at, little)),
  i64: (view, at, little) => exact(view.getBigInt64(at, little)),
  f8e4m3: (view, at) => e4m3(view.getUint8(at)),
  f8e5m2: (view, at) => half(view.getUint8(at) << 8),
  f8e4m3fnuz: (view, at) => fnuz(view.getUint8(at), 3, 8),
  f8e5m2fnuz: (view, at) => fnuz(view.getUint8(at), 2, 16),
  f8e8m0: (view, at) => (view.getUint8(at) < 255 ? 2 ** (view.getUint8(at) - 127) : NaN),
  f16: (view, at, little) => half(view.getUint16(at, little)),
  bf16: (view, at, little) => {
    word.setUint32(0, view.getUint16(at, little) << 16);
    return word.getFloat32(0);
  },
  f32: (view, at, little) => view.getFloat32(at, little),
  f64: (view, at, little) => view.getFloat64(at, little),
  c64: (view, at, little) =>
    magnitude(view.getFloat32(at, little), view.getFloat32(at + 4, little)),
  c128: (view, at, little) =>
    magnitude(view.getFloat64(at, little), view.getFloat64(at + 8, little)),
  qint8: (view, at) => view.getInt8(at),
  quint8: (view, at) => view.getUint8(at),
  qint32: (view, at, little) => view.getInt32(at, little),
};

/** Any bits at all, or bytes that make moderate numbers, or mostly zeros. */
const BYTE_MAKERS = [
  (random) => random(256),
  (random) => 56 + random(12) + 128 * random(2),
  (random) => (random(40) ? 0 : [0x80, 0x7f, 0xff, 0x7c, 1][random(5)]!),
] satisfies ((random: (below: number) => number) => number)[];

/** Row-major, or with axes in any order, gaps, repeats and overlaps. */
function randomStrides(shape: readonly number[], random: (below: number) => number) {
  if (random(3) === 0) return undefined;
  const strides = shape.map(() => 0);
  const order = shape.map((_, axis) => [axis, random(100)] as const).sort((a, b) => a[1] - b[1]);
  let step = 1;
  for (const [axis] of order) {
    strides[axis] = [0, 1, step * 2, step + 3, step, step, step][random(7)]!;
    step = Math.max(step, strides[axis] * shape[axis]!);
  }
  return strides;
}

/** A tensor stored in a random way, with its values in row-major order. */
export function randomTensor(dtype: DType, shape: readonly number[], seed: number) {
  const random = seeded(seed);
  const width = DTYPES[dtype].blockBytes;
  const makeByte = BYTE_MAKERS[random(3)]!;
  const bigEndian = random(4) === 0;
  const boxes = [{ start: shape.map(() => 0), shape }];
  for (let cuts = shape.length && random(5) - 2; cuts > 0; cuts--) {
    const [box, axis] = [boxes.shift()!, random(shape.length)];
    const size = random(box.shape[axis]! + 1);
    const start = box.start.with(axis, box.start[axis]! + size);
    boxes.push({ start, shape: box.shape.with(axis, box.shape[axis]! - size) });
    boxes.push({ start: box.start, shape: box.shape.with(axis, size) });
  }
  const axis = shape.length > 0 && random(2) ? random(shape.length) : undefined;
  const channels = Array.from({ length: axis === undefined ? 1 : shape[axis]! }, () => random(9));
  const scales = channels.map((channel) => (channel + 1) / 7);
  const quantiser =
    DTYPES[dtype].kind === 'affine' && random(4)
      ? { axis, scales, zeroPoints: channels }
      : undefined;

  const expected: (number | bigint)[] = Array.from({ length: countOf(shape) });
  const steps = rowMajorStrides(shape);
  const pieces = boxes.map((box): Piece => {
    const strides = randomStrides(box.shape, random);
    const used = strides ?? rowMajorStrides(box.shape);
    const offset = random(2) * random(20);
    const reach = used.reduce((sum, stride, at) => sum + stride * box.shape[at]!, 1);
    const bytes = new Uint8Array(offset + reach * width).map(() => makeByte(random));
    const view = new DataView(bytes.buffer);
    for (let position = 0; position < countOf(box.shape); position++) {
      const within = unravel(position, box.shape);
      const index = within.map((at, which) => at + box.start[which]!);
      const stored = within.reduce((sum, at, which) => sum + at * used[which]!, 0);
      const value = GETTERS[dtype]!(view, offset + stored * width, !bigEndian);
      const channel = axis === undefined ? 0 : index[axis]!;
      expected[index.reduce((sum, at, which) => sum + at * steps[which]!, 0)] = quantiser
        ? (Number(value) - channels[channel]!) * scales[channel]!
        : value;
    }
    const whole = blobOrigin(new Blob([bytes]));
    const cut = random(bytes.length);
    const halves = [
      { origin: whole, offset: 0, length: cut },
      { origin: whole, offset: cut, length: bytes.length - cut },
    ];
    return { ...box, origin: random(2) ? whole : joinedOrigin(halves), offset, strides };
  });
  const values = { kind: 'dense', dtype, pieces, bigEndian, quantiser } as const;
  return { tensor: tensorOf(dtype, shape, values) as Tensor, expected };
}

export const anyDType = fc.constantFrom(...PLAIN_DTYPES);
export const anySeed = fc.noBias(fc.integer());

/** Mostly small, with lengths on either side of the kernels' lanes and now and then of a block. */
export const anyShape = fc.oneof(
  { weight: 40, arbitrary: fc.array(fc.integer({ min: 0, max: 9 }), { maxLength: 4 }) },
  { weight: 20, arbitrary: fc.tuple(fc.integer({ min: 1, max: 130 })) },
  { weight: 1, arbitrary: fc.constantFrom([65_535], [65_536], [65_545], [259, 257]) },
);

const largest = (values: number[]) =>
  values.reduce((most, value) => Math.max(most, Math.abs(value)), Number.MIN_VALUE);
const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

function norm(values: number[]) {
  const scale = largest(values);
  return scale * Math.sqrt(sum(values.map((value) => (value / scale) ** 2)));
}

export function referenceStatistics(exactValues: (number | bigint)[]) {
  const values = exactValues.map(Number);
  const count = (wanted: number) => values.filter((value) => Object.is(value + 0, wanted)).length;
  const finite = values.filter(Number.isFinite);
  const scale = largest(finite);
  const mean = sum(finite.map((value) => value / scale)) / finite.length;
  const some = (value: number) => (finite.length > 0 ? value : null);
  return {
    nan: count(NaN),
    posInf: count(Infinity),
    negInf: count(-Infinity),
    zeros: count(0),
    min: some(finite.reduce((a, b) => Math.min(a, b), Infinity)),
    max: some(finite.reduce((a, b) => Math.max(a, b), -Infinity)),
    mean: some(mean * scale),
    std: some((norm(finite.map((value) => value / scale - mean)) / finite.length ** 0.5) * scale),
    l2: some(norm(finite)),
    head: exactValues.slice(0, 8),
  };
}

export function referenceStep(a: number | bigint, b: number | bigint) {
  if (a === b) return 0;
  const areIntegers = [a, b].every((value) => Number.isInteger(Number(value)));
  return areIntegers ? Number(BigInt(b) - BigInt(a)) : Number(b) - Number(a);
}

export function referenceDelta(before: (number | bigint)[], after: (number | bigint)[]) {
  const pairs = before.map((a, at) => [a, after[at]!] as const);
  const finite = pairs.filter((pair) => pair.every((value) => Number.isFinite(Number(value))));
  const [a, b] = [finite.map(([x]) => Number(x)), finite.map(([, y]) => Number(y))];
  const steps = finite.map(([x, y]) => referenceStep(x, y));
  const [unitA, unitB] = [a, b].map((side) => {
    const scale = largest(side);
    const scaled = side.map((value) => value / scale);
    const length = norm(scaled);
    return scaled.map((value) => value / length);
  });
  return {
    changedElements: pairs.filter(([x, y]) => x != y && !Object.is(x, y)).length,
    maxAbs: finite.length > 0 ? steps.reduce((x, y) => Math.max(x, Math.abs(y)), 0) : null,
    distance: norm(steps),
    normBefore: norm(a),
    cosine: norm(a) > 0 && norm(b) > 0 ? sum(unitA!.map((x, at) => x * unitB![at]!)) : null,
  };
}
