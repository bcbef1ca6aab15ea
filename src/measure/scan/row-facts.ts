// Reduces the sums of a whole tensor's rows to the few facts that are kept.
import { quickselect } from 'd3';
import { precisionOf } from '../../model/dtypes';
import type { OddRows, RowSet } from '../../model/measurements';
import type { RowSums } from './rows';

const LISTED = 8;
/** These three are shares of a norm. */
const TINY = 1e-3;
const STILL = 1e-2;
/** What an f32 gathers by rounding at each of a thousand steps. */
const FINEST_TURN = 2 ** -19;
/** Rows must turn by this many roundings before one that shows none can be called still. */
const CLEAR_TURN = 4;

/** Reorders `values`. */
function quantileOf(values: Float64Array, share: number): number {
  const rank = Math.floor(share * values.length);
  return quickselect(values, rank)[rank]!;
}

function rowsWhere(rows: number, isIn: (row: number) => boolean): RowSet {
  const first = [];
  let count = 0;
  for (let row = 0; row < rows; row++) if (isIn(row) && count++ < LISTED) first.push(row);
  return { count, first };
}

const pair = new Float32Array(2);
const words = new Int32Array(pair.buffer);
const isSame = (a: number, b: number): boolean => Math.fround(a) === Math.fround(b);
/** Kept, since a buffer for each of many small tensors costs more than their rows. */
let slots = new Int32Array();

/** Marks the rows, among those of at least `least` squares, whose key and norm another has too. */
function markRepeats({ squares, keys }: RowSums, least: number): Uint8Array {
  const marks = new Uint8Array(squares.length);
  if (!keys) return marks;
  // An open table of row numbers: a Map of doubles is ten times slower, and this sees every row.
  const bits = 33 - Math.clz32(keys.length);
  if (slots.length < 2 ** bits) slots = new Int32Array(2 ** bits);
  const table = slots.subarray(0, 2 ** bits).fill(-1);
  for (let row = 0; row < keys.length; row++) {
    if (keys[row] === 0 || squares[row]! < least) continue;
    pair[0] = keys[row]!;
    pair[1] = squares[row]!;
    let slot = Math.imul(words[0]! ^ Math.imul(words[1]!, 0x85ebca6b), 0x9e3779b1) >>> (32 - bits);
    for (let other; (other = table[slot]!) >= 0; slot = (slot + 1) % table.length) {
      if (!isSame(keys[other]!, keys[row]!) || !isSame(squares[other]!, squares[row]!)) continue;
      const areEqual =
        Math.abs(keys[other]! / keys[row]! - 1) + Math.abs(squares[other]! / squares[row]! - 1) <
        1e-11;
      if (areEqual) marks[other] = marks[row] = 1;
      break;
    }
    if (table[slot]! < 0) table[slot] = row;
  }
  return marks;
}

export function oddRowsFrom(sums: RowSums): OddRows | undefined {
  const { squares } = sums;
  const rows = squares.length;
  const zero = rowsWhere(rows, (row) => squares[row] === 0);
  const filled = zero.count > 0 ? squares.filter((sum) => sum > 0) : squares.slice();
  const least = filled.length > 0 ? quantileOf(filled, 0.5) * TINY ** 2 : Infinity;
  const tiny = rowsWhere(rows, (row) => squares[row]! > 0 && squares[row]! < least);
  const marks = markRepeats(sums, least);
  const repeated = rowsWhere(rows, (row) => marks[row] === 1);
  return zero.count + tiny.count + repeated.count > 0 ? { zero, tiny, repeated } : undefined;
}

/**
 * How many rows of `b` point as they did in `a`, from Σa², Σb² and Σ(b − a)² of each. Undefined where
 * the types are too coarse to tell those from rows that turned a little.
 */
export function stillRowsFrom(
  before: Float64Array,
  after: Float64Array,
  steps: Float64Array,
  dtypes: readonly string[],
): number | undefined {
  const noise = Math.max(FINEST_TURN, ...dtypes.map((dtype) => precisionOf(dtype).relative)) ** 2;
  const turns = new Float64Array(steps.length);
  let [turned, clear] = [0, 0];
  for (let row = 0; row < steps.length; row++) {
    const along = (after[row]! - before[row]! - steps[row]!) / 2;
    const across = steps[row]! - (before[row] === 0 ? 0 : along * (along / before[row]!));
    if (after[row] === 0 || across <= after[row]! * noise) continue;
    turns[turned++] = across;
    if (across > after[row]! * noise * CLEAR_TURN ** 2) clear++;
  }
  if (turned === 0) return steps.length;
  if (clear < turned / 4) return turned === steps.length ? 0 : undefined;
  const moved = turns.subarray(0, turned);
  const least = quantileOf(moved, 0.75) * STILL ** 2;
  return moved.reduce((still, across) => still + Number(across < least), steps.length - turned);
}
