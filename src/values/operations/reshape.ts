import { rowMajorStrides, unravel, type Box, type Shape } from '../../model/tensor';
import { cropBlocks, rangeBlocks } from '../blocks';
import { dot } from '../boxes';
import { denseUnder } from '../pieces';
import type { Operation } from './operation';

/** The row-major positions of a box's first value, and after its last. */
function rangeOf(box: Box, shape: Shape): [number, number] {
  const strides = rowMajorStrides(shape);
  const from = dot(box.start, strides);
  const lastIndex = box.shape.map((size) => size - 1);
  return [from, from + dot(lastIndex, strides) + 1];
}

export const reshape: Operation<'reshape'> = {
  read({ shape, inputs }, box, reader) {
    const input = inputs[0]!;
    const [from, to] = rangeOf(box, shape);
    const blocks = rangeBlocks(input.shape, from, to, (part) => reader.blocks(input, part));
    return cropBlocks(blocks, shape, box, from);
  },
  needs({ shape, inputs }, box) {
    const whole = inputs[0]!.shape;
    const [from, to] = rangeOf(box, shape);
    const [first, last] = [unravel(from, whole), unravel(to - 1, whole)];
    const isWhole = (axis: number): boolean => first.slice(0, axis).some((at, i) => at !== last[i]);
    const start = first.map((at, axis) => (isWhole(axis) ? 0 : at));
    const sizes = whole.map((size, axis) =>
      isWhole(axis) ? size : last[axis]! - first[axis]! + 1,
    );
    return [{ start, shape: sizes }];
  },
  resolve({ shape, inputs }, box) {
    const values = denseUnder(inputs[0]!, shape);
    return values && [{ shape, values }, box];
  },
};
