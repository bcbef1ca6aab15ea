import type { Tensor } from '../../model/tensor';
import { readBlocks } from '../../values/read';
import type { Work } from '../tiles/tiles';
import { MOST_SLICES } from '../../model/axes';

/** For each axis, the sum of the squares in each slice across it. NaN and Inf carry into their sums. */
export async function squaresAlong(tensor: Tensor, work: Work): Promise<Float64Array[]> {
  const { shape } = tensor;
  const sums = shape.map((size) => new Float64Array(size <= MOST_SLICES ? size : 0));
  const [width, across] = [shape.at(-1)!, sums.at(-1)!];
  const outer = shape.slice(0, -1).map(() => 0);
  let [column, rowSum] = [0, 0];
  for await (const { values } of readBlocks(tensor, { signal: work.signal })) {
    for (let at = 0; at < values.length;) {
      for (const end = Math.min(values.length, at + width - column); at < end; at++, column++) {
        const square = values[at]! * values[at]!;
        rowSum += square;
        if (column < across.length) across[column]! += square;
      }
      if (column < width) break;
      for (let axis = 0; axis < outer.length; axis++) sums[axis]![outer[axis]!]! += rowSum;
      for (let axis = outer.length - 1; axis >= 0 && ++outer[axis]! === shape[axis]; axis--)
        outer[axis] = 0;
      [column, rowSum] = [0, 0];
    }
    await work.yieldIfDue();
  }
  return sums;
}
