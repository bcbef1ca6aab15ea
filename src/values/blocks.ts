import { countOf, type Box, type Shape } from '../model/tensor';
import { boxesOfRange, stretchesOf } from './boxes';
import type { Decoded, Floats } from './decode';

export const BLOCK_VALUES = 2 ** 16;

/** Values that follow one another in row-major order. They are valid until the next block. */
export interface Block extends Decoded {
  /** The row-major position of the first, within the box that is read. */
  readonly start: number;
}

const sliceBlock = ({ start, values, residues }: Block, from: number, to?: number): Block => ({
  start: start + from,
  values: values.subarray(from, to),
  residues: residues?.subarray(from, to),
});

/** The row-major positions `from` up to `to` of a shape, from a reader of its boxes. */
export async function* rangeBlocks(
  shape: Shape,
  from: number,
  to: number,
  read: (box: Box) => AsyncIterable<Block>,
): AsyncGenerator<Block> {
  let passed = 0;
  for (const box of boxesOfRange(shape, from, to)) {
    for await (const block of read(box)) yield { ...block, start: passed + block.start };
    passed += countOf(box.shape);
  }
}

/** All `count` values in one array. */
export async function gatherBlocks(blocks: AsyncIterable<Block>, count: number): Promise<Floats> {
  let all: Floats | undefined;
  for await (const { start, values } of blocks) {
    all ??= values instanceof Float32Array ? new Float32Array(count) : new Float64Array(count);
    all.set(values, start);
  }
  return all ?? new Float32Array();
}

/** Values that were worked out together, as blocks of which the first starts at `start`. */
export function* splitBlocks(values: Floats, start: number): Generator<Block> {
  for (let at = 0; at < values.length; at += BLOCK_VALUES)
    yield { start: start + at, values: values.subarray(at, at + BLOCK_VALUES) };
}

/** Keeps the values of `box` out of blocks that run through `shape` from position `first` on. */
export async function* cropBlocks(
  blocks: AsyncIterable<Block>,
  shape: Shape,
  box: Box,
  first = 0,
): AsyncGenerator<Block> {
  const stretches = stretchesOf(box, shape);
  const room = Math.min(countOf(box.shape), BLOCK_VALUES);
  let stretch = stretches.next().value;
  let kept: Block | undefined;
  let start = 0;
  for await (const { values, residues, start: position } of blocks) {
    const base = first + position;
    if (stretch && stretch[0] <= base && base + values.length < stretch[1]) {
      yield { start, values, residues };
      start += values.length;
      continue;
    }
    kept ??= {
      start: 0,
      values: values instanceof Float32Array ? new Float32Array(room) : new Float64Array(room),
      residues: residues && new Float64Array(room),
    };
    let count = 0;
    for (; stretch && stretch[0] < base + values.length; stretch = stretches.next().value) {
      const from = Math.max(stretch[0] - base, 0);
      const to = Math.min(stretch[1] - base, values.length);
      kept.values.set(values.subarray(from, to), count);
      if (residues) kept.residues?.set(residues.subarray(from, to), count);
      count += to - from;
      if (stretch[1] > base + values.length) break;
    }
    if (count > 0) yield { ...sliceBlock(kept, 0, count), start };
    start += count;
  }
}

/** Two readings of as many values, cut into blocks of the same positions. */
export async function* zipBlocks(
  left: AsyncIterable<Block>,
  right: AsyncIterable<Block>,
): AsyncGenerator<[Block, Block]> {
  const others = right[Symbol.asyncIterator]();
  let other: Block | undefined;
  try {
    for await (const block of left) {
      for (let at = 0; at < block.values.length;) {
        if (!other?.values.length) other = (await others.next()).value as Block;
        const count = Math.min(block.values.length - at, other.values.length);
        yield [sliceBlock(block, at, (at += count)), sliceBlock(other, 0, count)];
        other = sliceBlock(other, count);
      }
    }
  } finally {
    await others.return?.();
  }
}
