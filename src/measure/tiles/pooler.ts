// An overview shows one value of each bin, which takes far less work than a tile's five figures.
import { privateWasm, type Wasm } from '../../bytes/wasm';
import binary from './assembly/pool?wasm';
import { wholeOf, type Pair, type Sheet } from './sheet';
import { binsOf, FINITE, NAN, NEG_INF, POS_INF, type Tile } from './tile';

interface Exports {
  raise(values: number, count: number, column: number, columns: number, keys: number): void;
}

const STEP_VALUES = 4096;
const MOST_COLUMNS = 2 ** 18;

const idle: Wasm<Exports>[] = [];

/** Finds the value of largest magnitude in each bin of a matrix of float32, from its values in order. */
export class Pooler {
  private readonly wasm =
    idle.pop() ?? privateWasm<Exports>(binary, (STEP_VALUES + MOST_COLUMNS) * 4);
  private readonly values = new Float32Array(this.wasm.bytes.buffer, this.wasm.room, STEP_VALUES);
  private readonly keys: Uint32Array;
  private readonly largest: Uint32Array<ArrayBuffer>;
  private pooled = 0;
  private position = 0;

  static suits({ panels, axes, size }: Sheet): boolean {
    return panels === 1 && axes[0] >= 0 && axes[0] < axes[1] && size[1] <= MOST_COLUMNS;
  }

  constructor(
    private readonly sheet: Sheet,
    private readonly bin: Pair,
  ) {
    const [rows, columns] = binsOf({ area: wholeOf(sheet), bin });
    this.largest = new Uint32Array(rows * columns);
    this.keys = new Uint32Array(
      this.wasm.bytes.buffer,
      this.wasm.room + STEP_VALUES * 4,
      sheet.size[1],
    );
  }

  add(values: Float32Array): void {
    const [rows, columns] = this.sheet.size;
    const band = this.bin[0] * columns;
    for (let at = 0; at < values.length;) {
      const count = Math.min(STEP_VALUES, values.length - at, band - (this.position % band));
      this.values.set(values.subarray(at, (at += count)));
      this.wasm.exports.raise(
        this.wasm.room,
        count,
        this.position % columns,
        columns,
        this.keys.byteOffset,
      );
      this.position += count;
      if (this.position % band === 0 || this.position === rows * columns) this.endBand();
    }
  }

  /** Every figure of a bin is that one value, and a bin with a value that is not finite has no other. */
  finish(): Tile {
    idle.push(this.wasm);
    const values = new Float32Array(this.largest.map((key) => (key >>> 1) | (~key << 31)).buffer);
    const flags = Uint8Array.from(values, (value) => {
      if (Number.isFinite(value)) return FINITE;
      return value > 0 ? POS_INF : value < 0 ? NEG_INF : NAN;
    });
    return {
      area: wholeOf(this.sheet),
      bin: this.bin,
      flags,
      min: values,
      max: values,
      mean: values,
      rms: values,
    };
  }

  private endBand(): void {
    const { keys } = this;
    for (let column = 0; column < keys.length;) {
      let key = 0;
      for (const end = Math.min(keys.length, column + this.bin[1]); column < end; column++)
        if (keys[column]! > key) key = keys[column]!;
      this.largest[this.pooled++] = key;
    }
    keys.fill(0);
  }
}
