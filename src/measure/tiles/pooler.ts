// An overview shows one value of each bin, which takes far less work than a tile's five figures.
import { isShared, pointerTo, sharedWasm } from '../../bytes/wasm';
import binary from './assembly/pool?wasm';
import { wholeOf, type Pair, type Sheet } from './sheet';
import { binsOf, FINITE, NAN, NEG_INF, POS_INF, type Tile } from './tile';

interface Exports {
  raise(values: number, count: number, column: number, columns: number, keys: number): void;
  subtract(before: number, after: number, count: number, out: number): void;
}

const STEP_VALUES = 2 ** 16;
const STEP_BYTES = STEP_VALUES * 4 + 16;
const MOST_COLUMNS = 2 ** 18;

const kernels = sharedWasm<Exports>(binary, 3 * STEP_BYTES);

/** `out` may be written up to three values past the others' length. */
export function subtract(before: Float32Array, after: Float32Array, out: Float32Array): void {
  const { exports, bytes, room } = kernels();
  for (let at = 0; at < after.length; at += STEP_VALUES) {
    const count = Math.min(STEP_VALUES, after.length - at);
    const [a, b] = [before, after].map((values, slot) =>
      pointerTo(values.subarray(at, at + count), room + slot * STEP_BYTES),
    );
    const to = isShared(out) ? out.byteOffset + at * 4 : room + 2 * STEP_BYTES;
    exports.subtract(a!, b!, count, to);
    if (!isShared(out)) out.set(new Float32Array(bytes.buffer, to, count), at);
  }
}

/** Finds the value of largest magnitude in each bin of a matrix of float32, from its values in order. */
export class Pooler {
  /** Of each column, over the rows of this band so far. */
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
    this.keys = new Uint32Array(sheet.size[1]);
  }

  add(values: Float32Array): void {
    const { exports, bytes, room } = kernels();
    const [rows, columns] = this.sheet.size;
    const band = this.bin[0] * columns;
    // The keys visit the kernel's memory, so a long row brings only those of its own stretch.
    const isLong = columns > STEP_VALUES / 4;
    for (let at = 0; at < values.length;) {
      const column = this.position % columns;
      const most = isLong ? columns - column : band - (this.position % band);
      const count = Math.min(STEP_VALUES, values.length - at, most);
      const keys = isLong ? this.keys.subarray(column, column + count) : this.keys;
      const from = pointerTo(values.subarray(at, (at += count)), room);
      const visiting = pointerTo(keys, room + STEP_BYTES);
      exports.raise(from, count, isLong ? 0 : column, keys.length, visiting);
      keys.set(new Uint32Array(bytes.buffer, visiting, keys.length));
      this.position += count;
      if (this.position % band === 0 || this.position === rows * columns) this.endBand();
    }
  }

  /** Every figure of a bin is that one value, and a bin with a value that is not finite has no other. */
  finish(): Tile {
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
