// The one reader: any description of a tensor to its values in row-major order, in bounded memory.
import { DTYPES, type DType } from '../model/dtypes';
import { ScopeError } from '../model/errors';
import type { Exact } from '../model/measurements';
import { countOf, type Box } from '../model/tensor';
import { rangeBlocks, type Block } from './blocks';
import { wholeOf } from './boxes';
import { viewOf, type Decoded, type Floats } from './decode';
import { readDense, readDenseStored, type StoredBlock } from './dense';
import { withAxes } from './layout';
import { operationOf } from './operations';
import type { InputReader } from './operations/operation';
import { denseOf, type Readable } from './pieces';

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

/** Sees through the operations that only describe stored values anew. */
function resolve(tensor: Readable, box: Box): [Readable, Box] {
  const { shape, values } = tensor;
  if (values.kind !== 'derived') return [tensor, box];
  if (values.op === 'transpose') {
    const strided = withAxes(values.inputs[0]!, values.params.axes);
    return strided ? resolve(strided, box) : [tensor, box];
  }
  const plainer = operationOf(values).resolve?.({ shape, ...values }, box);
  return plainer ? resolve(...plainer) : [tensor, box];
}

const inputReader = (signal?: AbortSignal): InputReader => ({
  signal,
  blocks: (input, box) => readBlocks(input, { box, signal }),
  stored: (input, box) => (storedTypeOf(input) ? readStored(input, { box, signal }) : undefined),
});

/** The values at the row-major positions `from` up to `to`; `start` counts from the first of them. */
export const readRange = (
  tensor: Readable,
  from: number,
  to: number,
  signal?: AbortSignal,
): AsyncIterable<Block> =>
  rangeBlocks(tensor.shape, from, to, (box) => readBlocks(tensor, { box, signal }));

/** Complex values come by magnitude, quantised ones dequantised. */
export async function* readBlocks(
  wantedOf: Readable,
  { box: wanted, signal }: ReadOptions = {},
): AsyncGenerator<Block> {
  const [tensor, box] = resolve(wantedOf, checkedBox(wantedOf, wanted));
  const { shape, values } = tensor;
  if ('reason' in values) throw new ScopeError('unavailable', values.reason);
  if (countOf(box.shape) === 0) return;
  if (values.kind !== 'derived') yield* readDense(denseOf(tensor, box)!, box, signal);
  else yield* operationOf(values).read({ shape, ...values }, box, inputReader(signal));
}

/** The dtype that `readStored` gives; null where values are computed, so only `readBlocks` serves. */
export function storedTypeOf(tensor: Readable): DType | null {
  const [{ values }] = resolve(tensor, wholeOf(tensor.shape));
  if (!('dtype' in values) || (values.kind === 'dense' && values.quantiser)) return null;
  return DTYPES[values.dtype].kind === 'block' ? null : values.dtype;
}

/** Row-major, little-endian bytes in the dtype of `storedTypeOf`. */
export async function* readStored(
  tensor: Readable,
  { box, signal }: ReadOptions = {},
): AsyncGenerator<StoredBlock> {
  if (!storedTypeOf(tensor)) {
    throw new ScopeError('unsupported', 'Its values are not stored one by one.');
  }
  const [stored, part] = resolve(tensor, checkedBox(tensor, box));
  if (countOf(part.shape) > 0) yield* readDenseStored(denseOf(stored, part)!, part, signal);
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
