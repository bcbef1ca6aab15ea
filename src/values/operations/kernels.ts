import { isShared, sharedWasm } from '../../bytes/wasm';
import { countOf, type Box } from '../../model/tensor';
import binary from '../assembly/quantised?wasm';
import { BUFFER_BYTES } from '../block-buffer';

interface Kernels {
  expand(at: number, count: number, table: number, width: number, out: number): void;
  expandBits(at: number, count: number, levels: number, bits: number, out: number): void;
  widenE4m3(at: number, count: number, out: number): void;
  widenI8(at: number, count: number, out: number): void;
  interleave(at: number, count: number): void;
  extract(at: number, next: number, count: number, shift: number, bits: number, out: number): void;
  scaleEach(at: number, count: number, scales: number, zeros: number, out: number): void;
  scaleListed(
    at: number,
    count: number,
    groups: number,
    scales: number,
    zeros: number,
    out: number,
  ): void;
  scaleGroups(
    at: number,
    count: number,
    first: number,
    length: number,
    scales: number,
    zeros: number,
    out: number,
  ): void;
}

export const kernels = sharedWasm<Kernels>(binary, 5 * BUFFER_BYTES);

/** Four places for what a kernel reads. They keep it only until the next `await`. */
export const slot = (index: 0 | 1 | 2 | 3): number => kernels().room + index * BUFFER_BYTES;

/** Has kernels write all of `values`, through a pointer. */
export function fill(values: Float32Array, write: (out: number) => void): Float32Array {
  const { bytes, room } = kernels();
  const out = isShared(values) ? values.byteOffset : room + 4 * BUFFER_BYTES;
  write(out);
  if (!isShared(values)) values.set(new Float32Array(bytes.buffer, out, values.length));
  return values;
}

/**
 * Cuts `count` values of a box, from its position `start` on, where its rows end. `row` counts through
 * all axes but the last, `column` counts from the box's first, and `done` values came before.
 */
export function forEachRow(
  { shape }: Box,
  start: number,
  count: number,
  visit: (row: number, column: number, length: number, done: number) => void,
): void {
  const width = countOf(shape.slice(-1));
  for (let done = 0; done < count;) {
    const column = (start + done) % width;
    const length = Math.min(width - column, count - done);
    visit((start + done - column) / width, column, length, done);
    done += length;
  }
}
