import { LRUCache } from 'lru-cache';
import { ScopeError } from '../../model/errors';
import { countOf, rowMajorStrides, type Box, type Tensor } from '../../model/tensor';
import { BLOCK_VALUES, gatherBlocks, zipBlocks } from '../blocks';
import { dot, wholeOf, windowsOf } from '../boxes';
import type { Floats } from '../decode';
import type { Derived, InputReader, Operation } from './operation';

const WINDOW_VALUES = 2 ** 22;

/** Each stored value with its row-major position. */
interface Entries {
  readonly positions: Float64Array;
  readonly values: Floats;
}

/** Every part of a tensor needs all of its entries. */
const entriesById = new LRUCache<string, Entries>({ max: 2 });

function within(index: number | undefined, size: number): number {
  if (index !== undefined && index >= 0 && index < size) return index;
  throw new ScopeError('malformed', 'One of its sparse indices lies outside its shape.');
}

/** `indices` has a row for each sparse axis. */
function coordinatePositions({ shape, inputs }: Derived<'scatter'>, indices: Floats): Float64Array {
  const [count = 0, ...dense] = inputs[0]!.shape;
  const [sparse, run] = [shape.slice(0, shape.length - dense.length), countOf(dense)];
  return new Float64Array(count * run).map((_, at) => {
    const entry = Math.floor(at / run);
    const place = sparse.reduce(
      (sum, size, axis) => sum * size + within(indices[axis * count + entry], size),
      0,
    );
    return place * run + (at % run);
  });
}

/** For each matrix of a batch, `starts` says where the entries of each row, or column, begin. */
function compressedPositions(
  { shape, inputs, params }: Derived<'scatter'>,
  starts: Floats,
  others: Floats,
): Float64Array {
  const batchAxes = inputs[1]!.shape.length - 1;
  const [count = 0, ...rest] = inputs[0]!.shape.slice(batchAxes);
  const [height = 1, width = 1] = params.layout.startsWith('b') ? rest : [];
  const [rows = 0, columns = 0, ...dense] = shape.slice(batchAxes);
  const [run, lines, isByRow] = [
    countOf(dense),
    inputs[1]!.shape.at(-1)! - 1,
    params.layout.endsWith('r'),
  ];
  const positions = new Float64Array(countOf(inputs[0]!.shape));
  if (positions.length !== others.length * height * width * run) within(undefined, 0);
  for (let entry = 0, at = 0, line = 0; entry < others.length; entry++) {
    const [matrix, place] = [Math.floor(entry / count), entry % count];
    if (place === 0) line = 0;
    while (place >= starts[matrix * (lines + 1) + within(line, lines) + 1]!) line++;
    const [top, left] = isByRow ? [line, others[entry]!] : [others[entry]!, line];
    for (let cell = 0; cell < height * width; cell++) {
      const row = within(top * height + Math.floor(cell / width), rows);
      const first =
        ((matrix * rows + row) * columns + within(left * width + (cell % width), columns)) * run;
      for (let step = 0; step < run; step++) positions[at++] = first + step;
    }
  }
  return positions;
}

async function entriesOf(tensor: Derived<'scatter'>, reader: InputReader): Promise<Entries> {
  const key = `${tensor.inputs.map(({ id }) => id).join()} ${tensor.shape.join()} ${tensor.params.layout}`;
  if (entriesById.has(key)) return entriesById.get(key)!;
  const read = (input: Tensor): Promise<Floats> =>
    gatherBlocks(reader.blocks(input, wholeOf(input.shape)), countOf(input.shape));
  const [values, first, second] = await Promise.all(tensor.inputs.map(read));
  const positions = second
    ? compressedPositions(tensor, first!, second)
    : coordinatePositions(tensor, first!);
  const entries = { positions, values: values! };
  entriesById.set(key, entries);
  return entries;
}

function windowOf(
  { shape, inputs }: Derived<'scatter'>,
  { positions, values }: Entries,
  window: Box,
): Float64Array {
  const out = new Float64Array(countOf(window.shape));
  const strides = rowMajorStrides(shape);
  const from = dot(window.start, strides);
  const to =
    from +
    dot(
      window.shape.map((size) => size - 1),
      strides,
    );
  const most = inputs[0]!.dtype === 'bool' ? 1 : Infinity;
  for (let entry = 0; entry < positions.length; entry++) {
    const position = positions[entry]!;
    if (position < from || position > to) continue;
    const at = window.shape.reduce((offset, size, axis) => {
      const index = (Math.floor(position / strides[axis]!) % shape[axis]!) - window.start[axis]!;
      return index >= 0 && index < size ? offset * size + index : NaN;
    }, 0);
    // Entries at one index add up, as in a tensor that is not coalesced.
    if (at >= 0) out[at] = Math.min(out[at]! + values[entry]!, most);
  }
  return out;
}

export const scatter: Operation<'scatter'> = {
  async *read(tensor, box, reader) {
    const entries = await entriesOf(tensor, reader);
    let passed = 0;
    for (const window of windowsOf(box, WINDOW_VALUES)) {
      const values = windowOf(tensor, entries, window);
      for (let at = 0; at < values.length; at += BLOCK_VALUES) {
        yield { start: passed + at, values: values.subarray(at, at + BLOCK_VALUES) };
      }
      passed += values.length;
    }
  },
  needs: ({ inputs }) => inputs.map(({ shape }) => wholeOf(shape)),
};

export const mask: Operation<'mask'> = {
  async *read({ inputs }, box, reader) {
    const [data, flags] = inputs.map((input) => reader.blocks(input, box));
    for await (const [{ start, values }, masked] of zipBlocks(data!, flags!)) {
      yield { start, values: values.map((value, at) => (masked.values[at] ? NaN : value)) };
    }
  },
  needs: (_, box) => [box, box],
  withAxes: (params) => params,
};
