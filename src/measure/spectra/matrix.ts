// A tensor as a matrix in WebAssembly's memory, which can be multiplied by its own transpose.
import { privateWasm, type Wasm } from '../../bytes/wasm';
import { countOf, type Tensor } from '../../model/tensor';
import { readBlocks } from '../../values/read';
import type { Work } from '../tiles/tiles';
import binary from './assembly/gram?wasm';
import { checkLimit } from '../../model/limits';

interface Kernels {
  applyGram(
    matrix: number,
    rows: number,
    bytes: number,
    vectors: number,
    count: number,
    out: number,
  ): void;
  dot(a: number, b: number, bytes: number): number;
  addScaled(out: number, values: number, bytes: number, factor: number): void;
  scale(values: number, bytes: number, factor: number): void;
}

/** A larger matrix is read anew for each product, so that memory does not grow with it. */
const MOST_HELD_VALUES = 2 ** 26;
/** Values between two chances to cancel. */
const BAND_VALUES = 2 ** 18;
/** A norm outside of this range would let the squares overflow or vanish in float32. */
const PLAIN_NORM = 2 ** 20;

const roundUp = (count: number): number => Math.ceil(count / 4) * 4;

/** Fresh pages cost as much as several products, so a finished matrix leaves its memory to the next. */
let spare: WeakRef<Wasm<Kernels>> | undefined;

function memoryFor(bytes: number): Wasm<Kernels> {
  const wasm = spare?.deref();
  spare = undefined;
  return wasm && wasm.room + bytes <= wasm.bytes.length ? wasm : privateWasm(binary, bytes);
}

export class Matrix {
  /** The length of the vectors that it multiplies, and their size once padded. */
  readonly columns: number;
  readonly bytes: number;
  readonly kernels: Kernels;
  /** The sum of its squares, and what its values were multiplied by to keep them in range. */
  squares = 0;
  factor = 1;
  private readonly rows: number;
  private readonly isHeld: boolean;
  private readonly isTurned: boolean;
  private readonly bandRows: number;
  private readonly wasm: Wasm<Kernels>;
  private readonly values: Float32Array;

  /** Its rows are the tensor's first axis. There is room for so many vectors beside it. */
  constructor(
    private readonly tensor: Tensor,
    vectors: number,
    mostHeld = MOST_HELD_VALUES,
  ) {
    const [height, width] = [tensor.shape[0]!, countOf(tensor.shape.slice(1))];
    this.isHeld = height * width <= mostHeld;
    // Shorter vectors are cheaper to keep orthogonal, and the singular values are the same.
    this.isTurned = this.isHeld && width > height;
    [this.rows, this.columns] = this.isTurned ? [width, height] : [height, width];
    this.bytes = 4 * roundUp(this.columns);
    this.bandRows = roundUp(BAND_VALUES / this.columns);
    checkLimit('spectrumColumns', this.columns);
    const held = (this.isHeld ? roundUp(this.rows) : this.bandRows) * this.bytes;
    this.wasm = memoryFor(held + vectors * this.bytes);
    this.kernels = this.wasm.exports;
    this.values = new Float32Array(this.wasm.bytes.buffer, this.pointerTo(vectors), held / 4);
    this.wasm.bytes.fill(0, this.pointerTo(0), this.pointerTo(vectors));
    // Reading leaves the padding as it finds it.
    if (this.columns % 4 > 0 || this.rows % 4 > 0) this.values.fill(0);
  }

  release(): void {
    spare = new WeakRef(this.wasm);
  }

  pointerTo(vector: number): number {
    return this.wasm.room + vector * this.bytes;
  }

  vector(index: number): Float32Array {
    return new Float32Array(this.wasm.bytes.buffer, this.pointerTo(index), this.columns);
  }

  async load(work: Work): Promise<void> {
    const { kernels, bytes, values } = this;
    if (this.isTurned) await this.readTurned(work);
    else if (this.isHeld) await this.read(work, () => {});
    await this.eachBand(work, (at, rows) => (this.squares += kernels.dot(at, at, rows * bytes)));
    const norm = Math.sqrt(this.squares);
    if (norm > PLAIN_NORM || norm < 1 / PLAIN_NORM)
      this.factor = 2 ** -Math.max(-120, Math.min(120, Math.round(Math.log2(norm))));
    if (this.isHeld && this.factor !== 1)
      kernels.scale(values.byteOffset, values.byteLength, this.factor);
  }

  /** Sets `count` vectors from `out` on to AᵀA times those from `first` on. */
  async multiply(first: number, count: number, out: number, work: Work): Promise<void> {
    const { kernels, bytes } = this;
    this.wasm.bytes.fill(0, this.pointerTo(out), this.pointerTo(out + count));
    await this.eachBand(work, (at, rows) => {
      if (!this.isHeld && this.factor !== 1) kernels.scale(at, rows * bytes, this.factor);
      kernels.applyGram(at, rows, bytes, this.pointerTo(first), count, this.pointerTo(out));
    });
  }

  private async eachBand(work: Work, visit: (at: number, rows: number) => void): Promise<void> {
    const { values, bandRows, bytes } = this;
    if (!this.isHeld) return this.read(work, (rows) => visit(values.byteOffset, rows));
    for (let row = 0; row < this.rows; row += bandRows) {
      visit(values.byteOffset + row * bytes, roundUp(Math.min(bandRows, this.rows - row)));
      await work.yieldIfDue();
    }
  }

  /** Fills its memory row by row, again and again, and says how many rows it holds each time. */
  private async read(work: Work, onFull: (rows: number) => void): Promise<void> {
    const { values, columns } = this;
    const pitch = this.bytes / 4;
    let [start, column] = [0, 0];
    for await (const block of readBlocks(this.tensor, { signal: work.signal })) {
      for (let at = 0; at < block.values.length;) {
        const part = block.values.subarray(at, at + columns - column);
        values.set(part, start + column);
        at += part.length;
        column = (column + part.length) % columns;
        if (column === 0) start = (start + pitch) % values.length;
        if (column === 0 && start === 0) onFull(values.length / pitch);
      }
      await work.yieldIfDue();
    }
    if (start === 0) return;
    values.fill(0, start);
    onFull(roundUp(start / pitch));
  }

  private async readTurned(work: Work): Promise<void> {
    const { values, rows } = this;
    const pitch = this.bytes / 4;
    for await (const { start, values: read } of readBlocks(this.tensor, { signal: work.signal })) {
      // Each row of memory takes all that the block has for it, while it is in the cache.
      for (let first = 0; first < Math.min(rows, read.length); first++) {
        let to = ((start + first) % rows) * pitch + Math.floor((start + first) / rows);
        for (let at = first; at < read.length; at += rows) values[to++] = read[at]!;
      }
      await work.yieldIfDue();
    }
  }
}
