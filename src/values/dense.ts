import { DTYPES } from '../model/dtypes';
import { ScopeError } from '../model/errors';
import { countOf, type Box, type DenseValues, type Quantiser } from '../model/tensor';
import { leaseBuffer } from './block-buffer';
import { BLOCK_VALUES, cropBlocks, type Block } from './blocks';
import { bytesOf, Decoder, type Floats } from './decode';
import { gather } from './gather';
import { loadTablesOf } from './gguf-blocks';
import { BlockCutter, swapped } from './units';

export interface StoredBlock {
  /** The row-major position of the first value, within the box that is read. */
  readonly start: number;
  /** Whole values, aligned for a typed array. Valid until the next block; do not write to them. */
  readonly bytes: Uint8Array;
}

const withLast = (numbers: readonly number[], last: number): number[] => numbers.with(-1, last);

/** The GGUF blocks that a box touches, which lie along the last axis. */
function inBlocks({ start, shape }: Box, blockValues: number): Box {
  const first = Math.floor(start.at(-1)! / blockValues);
  const end = Math.ceil((start.at(-1)! + shape.at(-1)!) / blockValues);
  return { start: withLast(start, first), shape: withLast(shape, end - first) };
}

function unitsOf(
  { dtype, pieces }: DenseValues,
  box: Box,
  signal?: AbortSignal,
): AsyncIterable<Uint8Array> {
  const { blockBytes, blockValues } = DTYPES[dtype];
  if (blockValues === 1) return gather(pieces, box, blockBytes, signal);
  if (pieces.some(({ shape, strides }) => strides || (shape.at(-1) ?? 1) % blockValues !== 0)) {
    throw new ScopeError('malformed', `Its rows are not whole blocks of ${blockValues} values.`);
  }
  const blocks = pieces.map((piece) => ({ ...piece, ...inBlocks(piece, blockValues) }));
  return gather(blocks, inBlocks(box, blockValues), blockBytes, signal);
}

/** Of a GGUF quantisation, this gives all the blocks that the box touches, as they are. */
export async function* readDenseStored(
  values: DenseValues,
  box: Box,
  signal?: AbortSignal,
): AsyncGenerator<StoredBlock> {
  const { kind, blockBytes, blockValues } = DTYPES[values.dtype];
  const wordBytes = kind === 'block' ? 1 : kind === 'complex' ? blockBytes / 2 : blockBytes;
  const chunks = unitsOf(values, box, signal);
  const units = countOf(blockValues > 1 ? inBlocks(box, blockValues).shape : box.shape);
  const cutter = new BlockCutter();
  cutter.begin(units, BLOCK_VALUES / blockValues, blockBytes);
  let start = 0;
  for await (const chunk of chunks) {
    for (const bytes of cutter.cut(chunk)) {
      yield { start, bytes: values.bigEndian && wordBytes > 1 ? swapped(bytes, wordBytes) : bytes };
      start += (bytes.length / blockBytes) * blockValues;
    }
  }
}

function dequantise(
  stored: Floats,
  start: number,
  { scales, zeroPoints, axis }: Quantiser,
  box: Box,
): Float64Array {
  const out = new Float64Array(stored.length);
  const stretch = axis === undefined ? Infinity : countOf(box.shape.slice(axis + 1));
  for (let i = 0; i < out.length;) {
    const passed = Math.floor((start + i) / stretch);
    const channel = axis === undefined ? 0 : box.start[axis]! + (passed % box.shape[axis]!);
    const [scale, zeroPoint] = [scales[channel], zeroPoints[channel]];
    if (scale === undefined || zeroPoint === undefined) {
      throw new ScopeError('malformed', 'It has fewer scales or zero points than channels.');
    }
    const end = Math.min(out.length, (passed + 1) * stretch - start);
    for (; i < end; i++) out[i] = (stored[i]! - zeroPoint) * scale;
  }
  return out;
}

async function* decodeDense(
  values: DenseValues,
  box: Box,
  signal?: AbortSignal,
): AsyncGenerator<Block> {
  await loadTablesOf(values.dtype);
  const buffer = leaseBuffer();
  const decoder = new Decoder(bytesOf(buffer.values) as Uint8Array<ArrayBuffer>);
  try {
    for await (const { start, bytes } of readDenseStored(values, box, signal)) {
      const decoded = decoder.decode(values.dtype, bytes);
      yield values.quantiser
        ? { start, values: dequantise(decoded.values, start, values.quantiser, box) }
        : { start, ...decoded };
    }
  } finally {
    buffer.release();
  }
}

export function readDense(
  values: DenseValues,
  box: Box,
  signal?: AbortSignal,
): AsyncIterable<Block> {
  const { blockValues } = DTYPES[values.dtype];
  const blocks = decodeDense(values, box, signal);
  if (blockValues === 1 || box.shape.length === 0) return blocks;
  const width = inBlocks(box, blockValues).shape.at(-1)! * blockValues;
  if (width === box.shape.at(-1)) return blocks;
  const start = withLast(
    box.start.map(() => 0),
    box.start.at(-1)! % blockValues,
  );
  return cropBlocks(blocks, withLast(box.shape, width), { start, shape: box.shape });
}
