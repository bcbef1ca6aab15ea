// Between the order in which a part is read and the tensor's own indices.
import { countOf, rowMajorStrides, unravel, type Box, type Shape } from '../../model/tensor';

export interface Region {
  /** The tensor's own. */
  readonly shape: Shape;
  /** Its axes in the order of reading, without those along which it only repeats. */
  readonly axes: readonly number[];
  /** In the order of `axes`. */
  readonly box: Box;
}

/** Whether it is all of a tensor, read in row-major order. */
const isWhole = ({ shape, axes, box }: Region): boolean =>
  axes.length === shape.length &&
  axes.every((axis, at) => axis === at && box.shape[at] === shape[at]);

/** For row-major positions of the tensor, where each comes in the reading; −1 outside the region. */
export function offsetsIn(region: Region, positions: readonly number[]): readonly number[] {
  if (isWhole(region)) return positions;
  const { shape, axes, box } = region;
  const strides = rowMajorStrides(shape);
  return positions.map((position) => {
    let offset = 0;
    for (const [at, axis] of axes.entries()) {
      const index = (Math.floor(position / strides[axis]!) % shape[axis]!) - box.start[at]!;
      if (index < 0 || index >= box.shape[at]!) return -1;
      offset = offset * box.shape[at]! + index;
    }
    return offset;
  });
}

/** The tensor's row-major position of the value that is read after `offset` others. */
export function positionOf({ shape, axes, box }: Region, offset: number): number {
  return unravel(offset, box.shape).reduce(
    (sum, index, at) => sum + (box.start[at]! + index) * countOf(shape.slice(axes[at]! + 1)),
    0,
  );
}
