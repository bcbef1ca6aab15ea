// Sums for each slice along a tensor's first axis, as the values of a part go by.
import { countOf } from '../../model/tensor';
import type { ScanBlock } from './block';
import type { Region } from './region';

/** Bounds the memory that the sums of one tensor take. */
export const MOST_ROWS = 2 ** 21;
/** Shorter segments cost more to begin and end in the kernels than to add one by one. */
const SHORTEST_SEGMENT = 8;

/** Unrelated weights, so that rows with different first values get different keys. */
const KEY_WEIGHTS = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53].map(Math.sqrt);

/** Of the rows from `first` on. They add up over the parts of a tensor. */
export interface RowSums {
  readonly first: number;
  /** Σ b². */
  readonly squares: Float64Array;
  /** Of a matrix: a weighted sum of the first values, which tells most rows apart. */
  readonly keys?: Float64Array;
  /** Σ (b − a)², where `a` is the input before. */
  readonly steps?: Float64Array;
}

/** A block lies in the rows in segments of one row each, or takes turns among them where it is transposed. */
export type Segments =
  | { readonly firstLength: number; readonly length: number }
  | { readonly firstRow: number; readonly sums: Float64Array };

export const canSumRows = ({ shape, axes }: Omit<Region, 'box'>): boolean =>
  axes.includes(0) && shape[0]! <= MOST_ROWS && shape[0]! > 1 && countOf(shape.slice(1)) > 1;

/** As far as both reach. */
function addTo(target: Float64Array, sums: Float64Array): void {
  const length = Math.min(target.length, sums.length) | 0;
  for (let at = 0; at < length; at++) target[at]! += sums[at]!;
}

export class RowAdder {
  readonly sums: RowSums;
  private readonly rows: number;
  /** How many values of one row are read in succession. */
  private readonly stride: number;
  private readonly firstColumn: number;

  constructor(
    private readonly region: Region,
    hasSteps: boolean,
  ) {
    const { shape, axes, box } = region;
    const axis = axes.indexOf(0);
    this.rows = box.shape[axis]!;
    this.stride = countOf(box.shape.slice(axis + 1));
    this.firstColumn = box.start[1 - axis] ?? 0;
    const hasKeys = shape.length === 2 && this.firstColumn < KEY_WEIGHTS.length;
    // One buffer, as each costs an allocation here and another where it arrives.
    const all = new Float64Array(this.rows * (1 + Number(hasKeys) + Number(hasSteps)));
    this.sums = {
      first: box.start[axis]!,
      squares: all.subarray(0, this.rows),
      keys: hasKeys ? all.subarray(this.rows, 2 * this.rows) : undefined,
      steps: hasSteps ? all.subarray(-this.rows) : undefined,
    };
  }

  /** For adding the block at `from` to `target`; undefined where the kernels should not cut it. */
  segmentsAt(target: Float64Array, from: number): Segments | undefined {
    const { stride } = this;
    if (stride === 1) return { firstRow: from % this.rows, sums: target };
    if (stride < SHORTEST_SEGMENT) return undefined;
    return { firstLength: stride - (from % stride), length: stride };
  }

  /** Adds a kernel's sum for each segment of the block at `from`. */
  addSegments(target: Float64Array, from: number, sums: Float64Array): void {
    const row = Math.floor(from / this.stride) % this.rows;
    addTo(target.subarray(row), sums);
    for (let at = this.rows - row; at < sums.length; at += this.rows)
      addTo(target, sums.subarray(at));
  }

  /** Adds the squares of the values at `from`, or of their differences from `before`. */
  addValues(target: Float64Array, from: number, after: ScanBlock, before?: ScanBlock): void {
    const { stride, rows } = this;
    const [a, b] = [before?.decoded.values, after.decoded.values];
    let row = Math.floor(from / stride) % rows;
    for (let at = 0, left = stride - (from % stride); at < b.length; at++) {
      const value = a ? b[at]! - a[at]! : b[at]!;
      target[row]! += value * value;
      if (--left > 0) continue;
      left = stride;
      if (++row === rows) row = 0;
    }
  }

  addKeys(from: number, block: ScanBlock): void {
    const { keys } = this.sums;
    if (!keys) return;
    const { stride, rows, firstColumn } = this;
    const to = from + block.length;
    const columns = KEY_WEIGHTS.length - firstColumn;
    if (this.region.axes[0] !== 0) {
      for (let at = from; at < Math.min(to, columns * rows); at++) {
        keys[at % rows]! += block.at(at - from) * KEY_WEIGHTS[firstColumn + Math.floor(at / rows)]!;
      }
      return;
    }
    for (let row = Math.floor(from / stride), start = row * stride; start < to; start += stride) {
      const end = Math.min(to, start + Math.min(columns, stride));
      let key = keys[row]!;
      for (let at = Math.max(from, start); at < end; at++) {
        key += block.at(at - from) * KEY_WEIGHTS[firstColumn + at - start]!;
      }
      keys[row++] = key;
    }
  }
}

/** Adds a part's sums to those of all `rows` rows, which begin as undefined. */
export function addRowSums(total: RowSums | undefined, part: RowSums, rows: number): RowSums {
  if (!total && part.squares.length === rows) return part;
  const joined = (name: 'squares' | 'keys' | 'steps'): Float64Array | undefined => {
    const sums = part[name];
    if (!sums) return total?.[name];
    const all = total?.[name] ?? new Float64Array(rows);
    addTo(all.subarray(part.first), sums);
    return all;
  };
  return { first: 0, squares: joined('squares')!, keys: joined('keys'), steps: joined('steps') };
}
