import { countOf, rowMajorStrides, type Box } from '../../model/tensor';
import { gatherBlocks, splitBlocks } from '../blocks';
import { windowsOf } from '../boxes';
import { bytesOf, type Floats } from '../decode';
import { copyStrided, simplify } from '../strided';
import type { Operation } from './operation';

/** Each window may cost a pass over all of the input, so they are large. */
const WINDOW_VALUES = 2 ** 22;

/** The same box, by the input's axes. */
function inputBox({ start, shape }: Box, axes: readonly number[]): Box {
  const pick = (numbers: readonly number[]): number[] =>
    axes.map((_, axis) => numbers[axes.indexOf(axis)]!);
  return { start: pick(start), shape: pick(shape) };
}

/** For computed values. Stored ones are transposed by their strides, and never get here. */
export const transpose: Operation<'transpose'> = {
  async *read({ inputs, params: { axes } }, box, reader) {
    let passed = 0;
    for (const window of windowsOf(box, WINDOW_VALUES)) {
      const wanted = inputBox(window, axes);
      const count = countOf(window.shape);
      const source = await gatherBlocks(reader.blocks(inputs[0]!, wanted), count);
      const values: Floats = source.slice();
      const [from, to] = [rowMajorStrides(wanted.shape), rowMajorStrides(window.shape)];
      const copy = window.shape.map((size, at) => ({ size, from: from[axes[at]!]!, to: to[at]! }));
      copyStrided(bytesOf(source), bytesOf(values), simplify(copy), values.BYTES_PER_ELEMENT);
      yield* splitBlocks(values, passed);
      passed += count;
    }
  },
  needs: ({ params }, box) => [inputBox(box, params.axes)],
};
