// The arithmetic of merging an adapter, and of converting a model.
import { countOf, type Box, type Tensor } from '../../model/tensor';
import { gatherBlocks, splitBlocks } from '../blocks';
import { wholeOf, windowsOf } from '../boxes';
import type { Floats } from '../decode';
import type { Derived, InputReader, Operation } from './operation';

const WINDOW_VALUES = 2 ** 20;

const valuesIn = (input: Tensor, box: Box, reader: InputReader): Promise<Floats> =>
  gatherBlocks(reader.blocks(input, box), countOf(box.shape));

/** Four terms at a time, which saves three quarters of the passes over `sums`. */
function addRows(sums: Float64Array, weights: Float64Array, rows: Floats): void {
  const { length } = sums;
  let k = 0;
  for (; k + 4 <= weights.length; k += 4) {
    const [a, b, c, d] = [weights[k]!, weights[k + 1]!, weights[k + 2]!, weights[k + 3]!];
    for (let j = 0, at = k * length; j < length; j++, at++)
      sums[j]! +=
        a * rows[at]! +
        b * rows[at + length]! +
        c * rows[at + 2 * length]! +
        d * rows[at + 3 * length]!;
  }
  for (; k < weights.length; k++) {
    for (let j = 0; j < length; j++) sums[j]! += weights[k]! * rows[k * length + j]!;
  }
}

function productNeeds({ inputs }: Derived<'product'>, { start, shape }: Box): Box[] {
  const rank = inputs[0]!.shape[1]!;
  return [
    { start: [start[0]!, 0], shape: [shape[0]!, rank] },
    { start: [0, start[1]!], shape: [rank, shape[1]!] },
    ...inputs.slice(2).map((factors) => wholeOf(factors.shape)),
  ];
}

export const product: Operation<'product'> = {
  async *read(tensor, box, reader) {
    const { inputs, params } = tensor;
    const rank = inputs[0]!.shape[1]!;
    let passed = 0;
    for (const window of windowsOf(box, WINDOW_VALUES)) {
      const [left, right, factors] = await Promise.all(
        productNeeds(tensor, window).map((part, at) => valuesIn(inputs[at]!, part, reader)),
      );
      const [rows = 0, columns = 0] = window.shape;
      const values = new Float32Array(rows * columns);
      const [weights, sums] = [new Float64Array(rank), new Float64Array(columns)];
      for (let row = 0; row < rows; row++) {
        for (let k = 0; k < rank; k++)
          weights[k] =
            params.scale * left![row * rank + k]! * (factors ? factors[k % factors.length]! : 1);
        addRows(sums.fill(0), weights, right!);
        values.set(sums, row * columns);
      }
      yield* splitBlocks(values, passed);
      passed += values.length;
    }
  },
  needs: productNeeds,
};

export const sum: Operation<'sum'> = {
  async *read({ inputs, params }, box, reader) {
    let passed = 0;
    for (const window of windowsOf(box, WINDOW_VALUES)) {
      const values = new Float32Array(countOf(window.shape)).fill(params.constant);
      for (const input of inputs) {
        for await (const { start, values: terms } of reader.blocks(input, window))
          for (let at = 0; at < terms.length; at++) values[start + at]! += terms[at]!;
      }
      yield* splitBlocks(values, passed);
      passed += values.length;
    }
  },
  needs: ({ inputs }, box) => inputs.map(() => box),
};

const rowsNeeded = ({ shape }: Derived<'rescaleRows'>, first: number, rows: number): Box[] => [
  { start: [first, 0], shape: [rows, shape[1]!] },
  { start: [first], shape: [rows] },
];

export const rescaleRows: Operation<'rescaleRows'> = {
  async *read(tensor, { start: [top = 0, left = 0], shape: [height = 0, width = 0] }, reader) {
    const length = tensor.shape[1]!;
    const step = Math.ceil(WINDOW_VALUES / length);
    for (let passed = 0; passed < height; passed += step) {
      const rows = Math.min(step, height - passed);
      const [matrix, norms] = await Promise.all(
        rowsNeeded(tensor, top + passed, rows).map((part, at) =>
          valuesIn(tensor.inputs[at]!, part, reader),
        ),
      );
      const values = new Float32Array(rows * width);
      for (let row = 0; row < rows; row++) {
        let squares = 0;
        for (let at = row * length; at < (row + 1) * length; at++) squares += matrix![at]! ** 2;
        const factor = norms![row]! / Math.sqrt(squares);
        for (let at = 0; at < width; at++)
          values[row * width + at] = factor * matrix![row * length + left + at]!;
      }
      yield* splitBlocks(values, passed * width);
    }
  },
  needs: (tensor, { start, shape }) => rowsNeeded(tensor, start[0]!, shape[0]!),
};
