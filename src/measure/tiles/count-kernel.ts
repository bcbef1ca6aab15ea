import { privateWasm } from '../../bytes/wasm';
import binary from './assembly/counts?wasm';

interface Exports {
  subtract(before: number, after: number, count: number): void;
  countValues(
    values: number,
    count: number,
    min: number,
    binsPerUnit: number,
    table: number,
    flushes: number,
  ): number;
}

/** Exponents up to that of 464, past which the kernel takes no value. */
const ROWS = 136;
const FLUSH_LANES = 12;

const idle: CountKernel[] = [];

/** Counts ordinary float32 values by bin and by exponent, and subtracts them, with SIMD. */
export class CountKernel {
  static readonly BINS = 1024;
  /** Values at a time. */
  static readonly CAPACITY = 2 ** 13;

  private readonly wasm = privateWasm<Exports>(
    binary,
    (2 * CountKernel.CAPACITY + FLUSH_LANES + ROWS * CountKernel.BINS) * 4,
  );
  private readonly values = new Float32Array(
    this.wasm.bytes.buffer,
    this.wasm.room,
    2 * CountKernel.CAPACITY,
  );
  private readonly flushes = new Uint32Array(
    this.wasm.bytes.buffer,
    this.wasm.room + this.values.byteLength,
    FLUSH_LANES,
  );
  private readonly table = new Uint32Array(
    this.wasm.bytes.buffer,
    this.flushes.byteOffset + FLUSH_LANES * 4,
    ROWS * CountKernel.BINS,
  );

  /** A kernel of one's own, since jobs may take turns on a thread. */
  static acquire(): CountKernel {
    return idle.pop() ?? new CountKernel();
  }

  /** Whether it took them. Their number is a multiple of four. */
  count(values: Float32Array, min: number, binsPerUnit: number): boolean {
    this.values.set(values);
    const { room, exports } = this.wasm;
    const { table, flushes } = this;
    return (
      exports.countValues(
        room,
        values.length,
        min,
        binsPerUnit,
        table.byteOffset,
        flushes.byteOffset,
      ) !== 0
    );
  }

  subtract(before: Float32Array, after: Float32Array, out: Float32Array): void {
    const { CAPACITY } = CountKernel;
    const { room, exports } = this.wasm;
    for (let at = 0; at < after.length; at += CAPACITY) {
      const count = Math.min(CAPACITY, after.length - at);
      this.values.set(after.subarray(at, at + count));
      this.values.set(before.subarray(at, at + count), CAPACITY);
      exports.subtract(room + CAPACITY * 4, room, count);
      out.set(this.values.subarray(0, count), at);
    }
  }

  /** Adds its counts to these, and empties itself. `exponents` goes by float32 exponent. */
  drain(bins: Float64Array, exponents: Float64Array, flushes: Float64Array): void {
    const { table } = this;
    const { BINS } = CountKernel;
    let zeros = 0;
    for (let cell = 0; cell < table.length; cell++) {
      const count = table[cell]!;
      if (count === 0) continue;
      bins[cell % BINS]! += count;
      if (cell < BINS) zeros += count;
      else exponents[Math.floor(cell / BINS)]! += count;
    }
    this.flushes.forEach((count, lane) => (flushes[lane >> 2]! += count - zeros / 4));
    table.fill(0);
    this.flushes.fill(0);
  }

  /** Call only when it is empty. */
  release(): void {
    idle.push(this);
  }
}
