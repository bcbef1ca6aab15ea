import { bufferPool, pointerTo } from '../../bytes/wasm';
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

/** Holds a window's scales and zero points where the kernels take them without a copy, if they fit. */
const leaseScales = bufferPool(WINDOW_VALUES / 4 + 64, 3);

/** What the values of one window are scaled by. */
interface Scaling {
  readonly window: Box;
  /** The box of the scales that was read. */
  readonly box: Box;
  readonly scales: Float32Array;
  readonly zeroPoints: Float32Array;
  /** The group of each row or column of the window, counted from the box's first. */
  readonly groups?: Uint32Array;
}

const asF32 = (values: Floats): Float32Array =>
  values instanceof Float32Array ? values : new Float32Array(values);

async function scalingOf(
  tensor: Derived<'scale'>,
  window: Box,
  reader: InputReader,
  room: Uint8Array<ArrayBuffer>,
): Promise<Scaling> {
  const { groupAxis, hasZeroPoints, givesSteps, factor = 1 } = tensor.params;
  const [, scaleInput, zeroInput] = tensor.inputs;
  let box = scalesBox(tensor, window);
  let groups: Uint32Array | undefined;
  if (groupAxis !== undefined) {
    const along = { start: [window.start.at(groupAxis)!], shape: [window.shape.at(groupAxis)!] };
    const listed = await gatherBlocks(reader.blocks(tensor.inputs.at(-1)!, along), along.shape[0]!);
    let [first, last] = [Infinity, -Infinity];
    for (const group of listed) [first, last] = [Math.min(first, group), Math.max(last, group)];
    if (!(first >= 0 && last < box.shape.at(groupAxis)!)) {
      throw new ScopeError('malformed', 'Its list of groups names one that has no scale.');
    }
    if (groupAxis === -1 && last - first >= BLOCK_VALUES)
      throw new ScopeError('limit', 'Its list of groups is past the limit of 65,536 to a row.');
    box = withRange(box, groupAxis, first, last + 1);
    groups = new Uint32Array(listed).map((group) => group - first);
  }
  const count = countOf(box.shape);
  const both =
    8 * count <= room.length
      ? new Float32Array(room.buffer, room.byteOffset, 2 * count)
      : new Float32Array(2 * count);
  const [scales, zeroPoints] = [both.subarray(0, count), both.subarray(count)];
  async function read(input: Tensor, target: Float32Array): Promise<void> {
    for await (const { start, values } of reader.blocks(input, box)) target.set(values, start);
  }
  // Both must have ended before the room is given back.
  const outcomes = await Promise.allSettled([
    read(scaleInput!, scales),
    hasZeroPoints && !givesSteps ? read(zeroInput!, zeroPoints) : zeroPoints.fill(0),
  ]);
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
  if (factor !== 1) for (let at = 0; at < count; at++) scales[at]! *= factor;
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
  const step = tensor.params.block[1];
  const at = pointerTo(asF32(values), slot(0));
  let [scalesAt, zerosAt, stagedFrom, stagedTo] = [0, 0, -1, -1];
  forEachRow(window, start, values.length, (row, column, length, done) => {
    const [base, first] = [scaleRowOf(tensor, scaling, row), window.start.at(-1)! + column];
    const from = base + (isListed ? 0 : Math.floor(first / step) - box.start.at(-1)!);
    const to =
      base +
      (isListed ? box.shape.at(-1)! : Math.ceil((first + length) / step) - box.start.at(-1)!);
    if (from !== stagedFrom || to !== stagedTo) {
      scalesAt = pointerTo(scales.subarray(from, to), slot(1));
      zerosAt = pointerTo(zeroPoints.subarray(from, to), slot(2));
      [stagedFrom, stagedTo] = [from, to];
    }
    const [source, target] = [at + done * 4, out + done * 4];
    if (isListed) {
      const list = pointerTo(groups!.subarray(column, column + length), slot(3));
      exports.scaleListed(source, length, list, scalesAt, zerosAt, target);
    } else if (step === 1) exports.scaleEach(source, length, scalesAt, zerosAt, target);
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
  const [buffer, room] = [leaseBuffer(), leaseScales()];
  try {
    let passed = 0;
    for (const window of windowsOf(box, WINDOW_VALUES)) {
      const scaling = await scalingOf(tensor, window, reader, room.bytes);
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
    room.release();
  }
}
