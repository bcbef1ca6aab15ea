import type { Floats } from '../../values/decode';
import { privateWasm } from '../../bytes/wasm';
import binary from './assembly/groups?wasm';

interface Exports {
  reduceGroups(values: number, count: number, group: number, results: number, peaks: number): void;
  pileGroups(results: number, groups: number, piles: number): number;
}

/** The kernel sums in float32, which stays accurate over this many values. */
const MAX_GROUP = 64;
const MIN_GROUP = 4;
const MAX_LINES = 2 ** 22;

/** A pile's size, in float32. */
const PILE = 8;

const idle: GroupKernel[] = [];

/** Reduces runs of float32 values in groups, with SIMD, and keeps the peak at each place in the run. */
export class GroupKernel {
  /** Values at a time: few enough to stay in the first-level cache. */
  static readonly CAPACITY = 4096;

  /** Groups along a line that can be piled. */
  static readonly PILES = 2 ** 15;

  private readonly wasm = privateWasm<Exports>(
    binary,
    (2 * GroupKernel.CAPACITY + MAX_LINES + GroupKernel.PILES * PILE) * 4,
  );
  private readonly values = this.floats(0, GroupKernel.CAPACITY);
  private readonly results = this.floats(GroupKernel.CAPACITY, GroupKernel.CAPACITY);
  private peaks = this.floats(2 * GroupKernel.CAPACITY, 0);
  private readonly piles = this.floats(
    2 * GroupKernel.CAPACITY + MAX_LINES,
    GroupKernel.PILES * PILE,
  );
  /** The range of the piles that hold something. */
  private piledFrom = Infinity;
  private piledTo = 0;

  /** The group that divides a bin of this size; 0 where the kernel cannot serve. */
  static groupFor(bin: number, lines: number): number {
    const group = bin % MAX_GROUP === 0 ? MAX_GROUP : bin & -bin;
    return group >= MIN_GROUP && lines <= MAX_LINES ? group : 0;
  }

  /** A kernel of one's own, since jobs may take turns on a thread. It keeps `lines` peaks. */
  static acquire(lines: number): GroupKernel {
    const kernel = idle.pop() ?? new GroupKernel();
    kernel.peaks = kernel.floats(2 * GroupKernel.CAPACITY, lines).fill(-1);
    return kernel;
  }

  /** Four figures for each group: its minimum, maximum, sum and sum of squares. */
  reduce(values: Floats, group: number, firstLine: number): Float32Array {
    this.values.set(values);
    const peaks = this.peaks.byteOffset + firstLine * 4;
    this.wasm.exports.reduceGroups(
      this.values.byteOffset,
      values.length,
      group,
      this.results.byteOffset,
      peaks,
    );
    return this.results;
  }

  /** Adds the last results to the piles from `first` on. Returns their peak, or -1 if it cannot. */
  pile(groups: number, first: number): number {
    this.piledFrom = Math.min(this.piledFrom, first);
    this.piledTo = Math.max(this.piledTo, first + groups);
    return this.wasm.exports.pileGroups(
      this.results.byteOffset,
      groups,
      this.piles.byteOffset + first * PILE * 4,
    );
  }

  /** Hands over each pile that holds any groups, and empties it. */
  drain(
    take: (
      pile: number,
      min: number,
      max: number,
      sum: number,
      squares: number,
      groups: number,
    ) => void,
  ): void {
    if (this.piledTo === 0) return;
    const { piles } = this;
    const counts = new Uint32Array(piles.buffer, piles.byteOffset, piles.length);
    const sums = new Float64Array(piles.buffer, piles.byteOffset, piles.length / 2);
    for (let pile = this.piledFrom; pile < this.piledTo; pile++) {
      const at = pile * PILE;
      if (counts[at + 2]! > 0)
        take(
          pile,
          piles[at]!,
          piles[at + 1]!,
          sums[at / 2 + 2]!,
          sums[at / 2 + 3]!,
          counts[at + 2]!,
        );
    }
    piles.fill(0, this.piledFrom * PILE, this.piledTo * PILE);
    this.piledFrom = Infinity;
    this.piledTo = 0;
  }

  /** Raises `peaks` to those that it kept. */
  release(peaks: Float32Array): void {
    for (let line = 0; line < this.peaks.length; line++)
      peaks[line] = Math.max(peaks[line]!, this.peaks[line]!);
    idle.push(this);
  }

  private floats(from: number, length: number): Float32Array {
    return new Float32Array(this.wasm.bytes.buffer, this.wasm.room + from * 4, length);
  }
}
