import { DTYPES, isDType } from '../../model/dtypes';
import type { Box, Tensor } from '../../model/tensor';
import { zipBlocks, type Block } from '../blocks';
import { viewOf, type Decoded, type Floats } from '../decode';
import type { InputReader, Operation } from './operation';

function subtract(before: Decoded, after: Decoded, out: Float64Array): void {
  const [a, b] = [before.values, after.values];
  // An infinity that stayed, as in a mask, has not moved.
  for (let i = 0; i < out.length; i++) out[i] = a[i] === b[i] ? 0 : b[i]! - a[i]!;
  if (!before.residues && !after.residues) return;
  for (let i = 0; i < out.length; i++) {
    out[i]! += (after.residues?.[i] ?? 0) - (before.residues?.[i] ?? 0);
  }
}

const isComplex = ({ dtype }: Tensor): boolean =>
  isDType(dtype) && DTYPES[dtype].kind === 'complex';

/** Blocks of real and imaginary parts by turns, whose `start` counts parts. */
async function* partsOf(input: Tensor, box: Box, reader: InputReader): AsyncGenerator<Block> {
  const stored = isComplex(input) && reader.stored(input, box);
  for await (const block of stored || reader.blocks(input, box)) {
    const start = 2 * block.start;
    if ('bytes' in block) {
      const Parts = input.dtype === 'c64' ? Float32Array : Float64Array;
      yield { start, values: viewOf<Floats>(Parts, block.bytes) };
      continue;
    }
    const values = new Float64Array(2 * block.values.length);
    block.values.forEach((value, at) => (values[2 * at] = value));
    yield { start, values };
  }
}

export const difference: Operation<'difference'> = {
  async *read({ inputs }, box, reader) {
    const areComplex = inputs.some(isComplex);
    const [before, after] = inputs.map((input) =>
      areComplex ? partsOf(input, box, reader) : reader.blocks(input, box),
    );
    let buffer = new Float64Array(0);
    for await (const [a, b] of zipBlocks(before!, after!)) {
      if (buffer.length < a.values.length) buffer = new Float64Array(a.values.length);
      const values = buffer.subarray(0, a.values.length);
      subtract(a, b, values);
      if (!areComplex) {
        yield { start: a.start, values };
        continue;
      }
      const magnitudes = values.subarray(0, values.length / 2);
      for (let i = 0; i < magnitudes.length; i++) {
        magnitudes[i] = Math.hypot(values[2 * i]!, values[2 * i + 1]!);
      }
      yield { start: a.start / 2, values: magnitudes };
    }
  },
  needs: (_, box) => [box, box],
  withAxes: (params) => params,
};
