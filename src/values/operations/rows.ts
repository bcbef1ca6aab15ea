// Operations that put the slices along the first axis in another order.
import { range } from 'd3';
import { countOf, type Box, type Tensor } from '../../model/tensor';
import { gatherBlocks, splitBlocks, type Block } from '../blocks';
import { windowsOf } from '../boxes';
import type { Floats } from '../decode';
import type { InputReader, Operation } from './operation';

const WINDOW_VALUES = 2 ** 20;

const withRows = ({ start, shape }: Box, first: number, count: number): Box => ({
  start: start.with(0, first),
  shape: shape.with(0, count),
});

/** Rows that lie side by side in the input are read together, in whatever order they are wanted. */
export async function* readRows(
  input: Tensor,
  box: Box,
  sourceOf: (row: number) => number,
  reader: InputReader,
): AsyncGenerator<Block> {
  let passed = 0;
  for (const window of windowsOf(box, WINDOW_VALUES)) {
    const length = countOf(window.shape.slice(1));
    const sources = range(window.shape[0]!).map((row) => sourceOf(window.start[0]! + row));
    const order = range(sources.length).sort((a, b) => sources[a]! - sources[b]!);
    let values: Floats | undefined;
    for (let from = 0, to = 1; from < order.length; from = to++) {
      const first = sources[order[from]!]!;
      while (to < order.length && sources[order[to]!] === first + to - from) to++;
      const part = withRows(window, first, to - from);
      const read = await gatherBlocks(reader.blocks(input, part), countOf(part.shape));
      values ??= new (read instanceof Float32Array ? Float32Array : Float64Array)(
        sources.length * length,
      );
      for (let row = 0; row < to - from; row++)
        values.set(read.subarray(row * length, (row + 1) * length), order[from + row]! * length);
    }
    yield* splitBlocks(values!, passed);
    passed += values!.length;
  }
}

export const regroup: Operation<'regroup'> = {
  read({ inputs, params: { groups } }, box, reader) {
    const [, first, second, inner] = groups;
    function sourceOf(row: number): number {
      const within = Math.floor(row / inner) % (first * second);
      const source = (within % first) * second + Math.floor(within / first);
      return row + (source - within) * inner;
    }
    return readRows(inputs[0]!, box, sourceOf, reader);
  },
  // As many values, from other rows.
  needs: (_, box) => [box],
};
