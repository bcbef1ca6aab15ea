import { pointerTo } from '../../bytes/wasm';
import { ScopeError } from '../../model/errors';
import { countOf, type Box, type Tensor } from '../../model/tensor';
import { leaseBuffer } from '../block-buffer';
import { BLOCK_VALUES, gatherBlocks, type Block } from '../blocks';
import { windowsOf } from '../boxes';
import type { Floats } from '../decode';
import { fill, forEachRow, kernels, slot } from './kernels';
import type { Derived, InputReader } from './operation';
import { scalesBox, withRange } from './quantised-boxes';

/** The scales of this many values are read at once. */
const WINDOW_VALUES = 2 ** 24;

/** What the values of one window are scaled by. */
interface Scaling {
  readonly window: Box;
  /** The box of the scales that was read. */
  readonly box: Box;
  readonly scales: Float32Array;
  readonly zeroPoints: Float32Array;
  /** The group of each row or column of the window, counted from the box's first. */
  readonly groups?: Floats;
}

const asF32 = (values: Floats): Float32Array =>
  values instanceof Float32Array ? values : new Float32Array(values);

async function scalingOf(
  tensor: Derived<'scale'>,
  window: Box,
  reader: InputReader,
): Promise<Scaling> {
  const { groupAxis, hasZeroPoints, givesSteps, factor = 1 } = tensor.params;
  const [, scaleInput, zeroInput] = tensor.inputs;
  const read = async (input: Tensor, box: Box): Promise<Float32Array> =>
    asF32(await gatherBlocks(reader.blocks(input, box), countOf(box.shape)));
  let box = scalesBox(tensor, window);
  let groups: Float32Array | undefined;
  if (groupAxis !== undefined) {
    const along = { start: [window.start.at(groupAxis)!], shape: [window.shape.at(groupAxis)!] };
    groups = await read(tensor.inputs.at(-1)!, along);
    const [first, last] = [
      groups.reduce((a, b) => Math.min(a, b)),
      groups.reduce((a, b) => Math.max(a, b)),
    ];
    if (!(first >= 0 && last < box.shape.at(groupAxis)!)) {
      throw new ScopeError('malformed', 'Its list of groups names one that has no scale.');
    }
    box = withRange(box, groupAxis, first, last + 1);
    groups = groups.map((group) => Math.floor(group) - first);
  }
  const [scales, zeroPoints = new Float32Array(scales.length)] = await Promise.all([
    read(scaleInput!, box),
    hasZeroPoints && !givesSteps ? read(zeroInput!, box) : undefined,
  ]);
  if (factor !== 1) for (let at = 0; at < scales.length; at++) scales[at]! *= factor;
  return { window, box, scales, zeroPoints, groups };
}

/** Where in `scales` the row begins that serves a row of the window. */
function scaleRowOf(
  { params }: Derived<'scale'>,
  { window, box, groups }: Scaling,
  row: number,
): number {
  const rows = window.shape.at(-2)!;
  const within =
    params.groupAxis === -2
      ? groups![row % rows]!
      : Math.floor((window.start.at(-2)! + (row % rows)) / params.block[0]) - box.start.at(-2)!;
  return (Math.floor(row / rows) * box.shape.at(-2)! + within) * box.shape.at(-1)!;
}

function scaleBlock(
  tensor: Derived<'scale'>,
  scaling: Scaling,
  { start, values }: Block,
  out: number,
): void {
  const { exports } = kernels();
  const { window, box, scales, zeroPoints, groups } = scaling;
  const isListed = tensor.params.groupAxis === -1;
  const step = isListed ? 1 : tensor.params.block[1];
  const at = pointerTo(asF32(values), slot(0));
  let [scalesAt, zerosAt, stagedFrom, stagedTo] = [0, 0, -1, -1];
  forEachRow(window, start, values.length, (row, column, length, done) => {
    const [base, first] = [scaleRowOf(tensor, scaling, row), window.start.at(-1)! + column];
    const from = base + Math.floor(first / step) - box.start.at(-1)!;
    const to = base + Math.ceil((first + length) / step) - box.start.at(-1)!;
    if (isListed || from !== stagedFrom || to !== stagedTo) {
      const pick = (all: Float32Array): Floats =>
        isListed
          ? groups!.subarray(column, column + length).map((group) => all[base + group]!)
          : all.subarray(from, to);
      [scalesAt, zerosAt] = [
        pointerTo(pick(scales), slot(1)),
        pointerTo(pick(zeroPoints), slot(2)),
      ];
      [stagedFrom, stagedTo] = [from, to];
    }
    const [source, target] = [at + done * 4, out + done * 4];
    if (step === 1) exports.scaleEach(source, length, scalesAt, zerosAt, target);
    else {
      const [lead, group] = [Math.min(step - (first % step), length), Math.min(step, length)];
      exports.scaleGroups(source, length, lead, group, scalesAt, zerosAt, target);
    }
  });
}

function* constantBlocks(value: number, count: number): Generator<Block> {
  const values = new Float32Array(Math.min(count, BLOCK_VALUES)).fill(value);
  for (let start = 0; start < count; start += BLOCK_VALUES) {
    yield { start, values: values.subarray(0, count - start) };
  }
}

export async function* readScaled(
  tensor: Derived<'scale'>,
  box: Box,
  reader: InputReader,
): AsyncGenerator<Block> {
  const { givesSteps, rounding, offset = 0 } = tensor.params;
  const buffer = leaseBuffer();
  try {
    let passed = 0;
    for (const window of windowsOf(box, WINDOW_VALUES)) {
      const scaling = await scalingOf(tensor, window, reader);
      const blocks = givesSteps
        ? constantBlocks(rounding!.step, countOf(window.shape))
        : reader.blocks(tensor.inputs[0]!, window);
      for await (const block of blocks) {
        const values = buffer.values.subarray(0, block.values.length);
        fill(values, (out) => scaleBlock(tensor, scaling, block, out));
        if (offset !== 0) for (let at = 0; at < values.length; at++) values[at]! += offset;
        yield { start: passed + block.start, values };
      }
      passed += countOf(window.shape);
    }
  } finally {
    buffer.release();
  }
}
