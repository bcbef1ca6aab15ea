// The one reader: any description of a tensor to its values in row-major order, in bounded memory.
import { DTYPES, type DType } from '../model/dtypes';
import { ScopeError } from '../model/errors';
import type { Exact } from '../model/measurements';
import { countOf, rowMajorStrides, type Box, type DenseValues } from '../model/tensor';
import { cropBlocks, zipBlocks, type Block } from './blocks';
import { boxesOfRange, dot, shifted, wholeOf } from './boxes';
import { viewOf, type Decoded, type Floats } from './decode';
import { readDense, readDenseStored, type StoredBlock } from './dense';
import { denseUnder, type Readable } from './layout';

export type { Block, Readable, StoredBlock };

export interface ReadOptions {
  /** The whole tensor unless given. */
  readonly box?: Box;
  readonly signal?: AbortSignal;
}

export interface Complex {
  readonly real: number;
  readonly imaginary: number;
}

function checkedBox({ shape }: Readable, box = wholeOf(shape)): Box {
  const fits = (size: number, axis: number): boolean =>
    box.start[axis]! >= 0 && box.shape[axis]! >= 0 && box.start[axis]! + box.shape[axis]! <= size;
  if (box.shape.length === shape.length && shape.every(fits)) return box;
  throw new ScopeError('malformed', `That index lies outside the shape [${shape.join(', ')}].`);
}

/** Sees through crops, and through new shapes wherever the storage allows it. */
function resolve(tensor: Readable, box: Box): [Readable, Box] {
  const { shape, values } = tensor;
  if (values.kind === 'crop') return resolve(values.of, shifted(box, values.start));
  const dense = values.kind === 'reshaped' && denseUnder(values.of, shape);
  return [dense ? { shape, values: dense } : tensor, box];
}

async function* readDifference(
  before: Readable,
  after: Readable,
  options: ReadOptions,
): AsyncGenerator<Block> {
  let buffer = new Float64Array(0);
  for await (const [a, b] of zipBlocks(readBlocks(before, options), readBlocks(after, options))) {
    if (buffer.length < a.values.length) buffer = new Float64Array(a.values.length);
    const values = buffer.subarray(0, a.values.length);
    subtract(a, b, values);
    yield { start: a.start, values };
  }
}

function subtract(before: Decoded, after: Decoded, out: Float64Array): void {
  const [a, b] = [before.values, after.values];
  // An infinity that stayed, as in a mask, has not moved.
  for (let i = 0; i < out.length; i++) out[i] = a[i] === b[i] ? 0 : b[i]! - a[i]!;
  if (!before.residues && !after.residues) return;
  for (let i = 0; i < out.length; i++) {
    out[i]! += (after.residues?.[i] ?? 0) - (before.residues?.[i] ?? 0);
  }
}

/** The values at the row-major positions `from` up to `to`; `start` counts from the first of them. */
export async function* readRange(
  tensor: Readable,
  from: number,
  to: number,
  signal?: AbortSignal,
): AsyncGenerator<Block> {
  let passed = 0;
  for (const box of boxesOfRange(tensor.shape, from, to)) {
    for await (const block of readBlocks(tensor, { box, signal })) {
      yield { ...block, start: passed + block.start };
    }
    passed += countOf(box.shape);
  }
}

/** Complex values come by magnitude, quantised ones dequantised. */
export async function* readBlocks(
  tensor: Readable,
  { box: wanted, signal }: ReadOptions = {},
): AsyncGenerator<Block> {
  const [{ shape, values }, box] = resolve(tensor, checkedBox(tensor, wanted));
  if ('reason' in values) throw new ScopeError('unavailable', values.reason);
  if (countOf(box.shape) === 0) return;
  if (values.kind === 'dense') yield* readDense(values, box, signal);
  else if (values.kind === 'difference') {
    yield* readDifference(values.before, values.after, { box, signal });
  } else {
    const strides = rowMajorStrides(shape);
    const from = dot(box.start, strides);
    const lastIndex = box.shape.map((size) => size - 1);
    const to = from + dot(lastIndex, strides) + 1;
    yield* cropBlocks(readRange(values.of, from, to, signal), shape, box, from);
  }
}

function storedPart(tensor: Readable, wanted?: Box): [DenseValues, Box] | null {
  const [{ values }, box] = resolve(tensor, checkedBox(tensor, wanted));
  if (values.kind !== 'dense' || values.quantiser) return null;
  return DTYPES[values.dtype].kind === 'block' ? null : [values, box];
}

/** The dtype that `readStored` gives; null where values are computed, so only `readBlocks` serves. */
export const storedTypeOf = (tensor: Readable): DType | null =>
  storedPart(tensor)?.[0].dtype ?? null;

/** Row-major, little-endian bytes in the dtype of `storedTypeOf`. */
export async function* readStored(
  tensor: Readable,
  { box, signal }: ReadOptions = {},
): AsyncGenerator<StoredBlock> {
  const part = storedPart(tensor, box);
  if (!part) throw new ScopeError('unsupported', 'Its values are not stored one by one.');
  if (countOf(part[1].shape) > 0) yield* readDenseStored(...part, signal);
}

export function exactAt({ values, residues }: Decoded, at: number): Exact {
  const value = values[at]!;
  if (!residues || Number.isSafeInteger(value)) return value;
  return BigInt(value) + BigInt(residues[at]!);
}

/** One value: a bigint for an integer beyond 2^53, and both parts of a complex one. */
export async function readExact(
  tensor: Readable,
  index: readonly number[],
  signal?: AbortSignal,
): Promise<Exact | Complex> {
  const options = { box: { start: index, shape: index.map(() => 1) }, signal };
  const dtype = storedTypeOf(tensor);
  let value: Exact | Complex = NaN;
  if (dtype === 'c64' || dtype === 'c128') {
    for await (const { bytes } of readStored(tensor, options)) {
      const parts = viewOf<Floats>(dtype === 'c64' ? Float32Array : Float64Array, bytes);
      value = { real: parts[0]!, imaginary: parts[1]! };
    }
  } else for await (const block of readBlocks(tensor, options)) value = exactAt(block, 0);
  return value;
}
