import type { Floats } from '../../values/decode';
import { privateWasm } from '../../bytes/wasm';
import binary from './assembly/stack?wasm';

interface Exports {
  peakOf(values: number, count: number): number;
  stack(values: number, count: number, ...figures: number[]): void;
}

const LINES = 2 ** 16;

const idle: StackKernel[] = [];

/** Lays runs of values on one another with SIMD, keeping figures for each place: for narrow, tall bins. */
export class StackKernel {
  /** The longest run. */
  static readonly CAPACITY = LINES;

  private readonly wasm = privateWasm<Exports>(binary, LINES * 32);
  private readonly values = new Float32Array(...this.part(0));
  private readonly mins = new Float32Array(...this.part(4)).fill(Infinity);
  private readonly maxes = new Float32Array(...this.part(8)).fill(-Infinity);
  private readonly counts = new Uint32Array(...this.part(12));
  private readonly sums = new Float64Array(...this.part(16));
  private readonly squares = new Float64Array(...this.part(24));
  private from = LINES;
  private to = 0;

  /** A kernel of one's own, since jobs may take turns on a thread. */
  static acquire(): StackKernel {
    return idle.pop() ?? new StackKernel();
  }

  /** Takes a multiple of four values, and returns their peak; or -1, taking none, if one is not finite. */
  add(values: Floats, at: number): number {
    const { exports } = this.wasm;
    this.values.set(values);
    const peak = exports.peakOf(this.values.byteOffset, values.length);
    if (peak < 0) return peak;
    const { mins, maxes, counts, sums, squares } = this;
    exports.stack(
      this.values.byteOffset,
      values.length,
      mins.byteOffset + 4 * at,
      maxes.byteOffset + 4 * at,
      counts.byteOffset + 4 * at,
      sums.byteOffset + 8 * at,
      squares.byteOffset + 8 * at,
    );
    this.from = Math.min(this.from, at);
    this.to = Math.max(this.to, at + values.length);
    return peak;
  }

  /** Hands over the figures of each place that has any, and forgets them. */
  drain(
    take: (
      at: number,
      min: number,
      max: number,
      sum: number,
      squares: number,
      count: number,
    ) => void,
  ): void {
    const { mins, maxes, counts, sums, squares, from, to } = this;
    for (let at = from; at < to; at++)
      if (counts[at]! > 0) take(at, mins[at]!, maxes[at]!, sums[at]!, squares[at]!, counts[at]!);
    mins.fill(Infinity, from, to);
    maxes.fill(-Infinity, from, to);
    for (const figures of [counts, sums, squares]) figures.fill(0, from, to);
    this.from = LINES;
    this.to = 0;
  }

  /** Once it is drained. */
  release(): void {
    idle.push(this);
  }

  /** `before` is the bytes that each place takes in the parts before this one. */
  private part(before: number): [ArrayBuffer, number, number] {
    return [this.wasm.bytes.buffer, this.wasm.room + before * LINES, LINES];
  }
}
