import { privateWasm, type Wasm } from '../../bytes/wasm';
import binary from './assembly/counts?wasm';

interface Exports {
  countPatterns(values: number, count: number, shift: number, table: number): void;
}

/** The low bits that are zero in every such value as a float32. */
export const UNUSED_BITS = { bf16: 16, f16: 13 };
const STEP_VALUES = 4096;
const MOST_PATTERNS = 2 ** (32 - UNUSED_BITS.f16);

const idle: Wasm<Exports>[] = [];

/** Halves take so few values that to count each is quicker than to find its bin. */
export class PatternCounter {
  private readonly wasm =
    idle.pop() ?? privateWasm<Exports>(binary, (STEP_VALUES + MOST_PATTERNS) * 4);
  private readonly values = new Float32Array(this.wasm.bytes.buffer, this.wasm.room, STEP_VALUES);
  private readonly table: Uint32Array;

  constructor(private readonly shift: number) {
    const { bytes, room } = this.wasm;
    this.table = new Uint32Array(bytes.buffer, room + STEP_VALUES * 4, 2 ** (32 - shift));
  }

  /** Their number is a multiple of four. */
  add(values: Float32Array): void {
    const { room, exports } = this.wasm;
    for (let at = 0; at < values.length; at += STEP_VALUES) {
      const some = values.subarray(at, at + STEP_VALUES);
      this.values.set(some);
      exports.countPatterns(room, some.length, this.shift, this.table.byteOffset);
    }
  }

  /** Each value that was seen, and how often. The counter is of no use after this. */
  finish(): [values: Float32Array, times: number[]] {
    const { table, shift } = this;
    const [patterns, times]: [number[], number[]] = [[], []];
    for (let pattern = 0; pattern < table.length; pattern++) {
      if (table[pattern] === 0) continue;
      patterns.push(pattern << shift);
      times.push(table[pattern]!);
      table[pattern] = 0;
    }
    idle.push(this.wasm);
    return [new Float32Array(Int32Array.from(patterns).buffer), times];
  }
}
