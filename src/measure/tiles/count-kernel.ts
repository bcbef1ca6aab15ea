import { privateWasm } from '../../bytes/wasm';
import { clamp } from '../../model/clamp';
import binary from './assembly/counts?wasm';

interface Exports {
  countValues(
    values: number,
    count: number,
    min: number,
    binsPerUnit: number,
    table: number,
  ): number;
}

/** Two for each exponent up to that of 464, past which the kernel takes no value. */
const ROWS = 272;
const EXPONENT_BIAS = 127;

/** Where the first bin begins, and how many make up a width of one. */
export type Scale = readonly [min: number, binsPerUnit: number];

const idle: CountKernel[] = [];

/** Counts ordinary float32 values by bin and by magnitude, with SIMD. */
export class CountKernel {
  static readonly BINS = 1024;
  /** Values at a time. */
  static readonly CAPACITY = 2 ** 12;

  private readonly wasm = privateWasm<Exports>(
    binary,
    (CountKernel.CAPACITY + ROWS * CountKernel.BINS) * 4,
  );
  private readonly values = new Float32Array(
    this.wasm.bytes.buffer,
    this.wasm.room,
    CountKernel.CAPACITY,
  );
  private readonly table = new Uint32Array(
    this.wasm.bytes.buffer,
    this.wasm.room + this.values.byteLength,
    ROWS * CountKernel.BINS,
  );

  /** A kernel of one's own, since jobs may take turns on a thread. */
  static acquire(): CountKernel {
    return idle.pop() ?? new CountKernel();
  }

  /** Whether it took them. Their number is a multiple of four. */
  count(values: Float32Array, [min, binsPerUnit]: Scale): boolean {
    this.values.set(values);
    const { room, exports } = this.wasm;
    return exports.countValues(room, values.length, min, binsPerUnit, this.table.byteOffset) !== 0;
  }

  /** Hands over each count, with a magnitude that no power of two parts from its values', and empties itself. */
  drain([min, binsPerUnit]: Scale, take: (bin: number, size: number, count: number) => void): void {
    const { table } = this;
    const { BINS } = CountKernel;
    const { fround } = Math;
    // Rounded as the kernel rounds, so that these bins are all that a row can reach.
    const binOf = (value: number): number =>
      clamp(Math.floor(fround(fround(value - fround(min)) * fround(binsPerUnit))), 0, BINS - 1);
    for (let row = 0; row < ROWS; row++) {
      const low = row === 0 ? 0 : 2 ** ((row >> 1) - EXPONENT_BIAS);
      const high = low * (1 + (row & 1));
      for (const [from, to] of [
        [-high, -low],
        [low, high],
      ] as const) {
        for (let bin = binOf(from), last = binOf(to); bin <= last; bin++) {
          const count = table[row * BINS + bin]!;
          if (count > 0) take(bin, (low + high) / 2, count);
          table[row * BINS + bin] = 0;
        }
      }
    }
  }

  /** Call only when it is empty. */
  release(): void {
    idle.push(this);
  }
}
