import { reserve } from '../../bytes/wasm';
import { DTYPES, type DType } from '../../model/dtypes';
import type { Exact } from '../../model/measurements';
import { BLOCK_VALUES } from '../../values/blocks';
import { bytesOf, Decoder, viewOf, type Decoded, type Floats } from '../../values/decode';
import { exactAt } from '../../values/read';
import { FLOAT_TABLES } from '../../values/small-floats';

/** The types that the WebAssembly kernels take. */
export type KernelType = 'f32' | 'f16' | 'bf16';

const isKernelType = (dtype: DType): dtype is KernelType =>
  dtype === 'f32' || dtype === 'f16' || dtype === 'bf16';

const word = new Uint32Array(1);
const float = new Float32Array(word.buffer);
let unpacker: Decoder | undefined;

/** A sixteenth of a quantised weight is zeros, so one that stands alone is passed over. */
function nextZeroWord(words: Int32Array, from: number, step: number): number {
  const [last, half] = [(words.length - 1) | 0, step >> 1];
  for (; from <= last; from += step) {
    if (words[from]! << 1 !== 0) continue;
    if (words[from - half]! << 1 === 0 || words[Math.min(from + half, last)]! << 1 === 0) break;
  }
  return from;
}

/** At most `BLOCK_VALUES` values, as aligned little-endian bytes. Never GGUF blocks. */
export class ScanBlock {
  readonly length: number;
  private readonly halves?: Uint16Array;
  private cache?: Decoded;
  private values?: Floats;

  constructor(
    readonly dtype: DType,
    readonly bytes: Uint8Array,
    private readonly decoder: Decoder,
  ) {
    this.length = bytes.length / DTYPES[dtype].blockBytes;
    if (dtype === 'f16' || dtype === 'bf16') this.halves = viewOf(Uint16Array, bytes);
  }

  /** Valid until the next. */
  static ofStored(dtype: DType, bytes: Uint8Array, decoder: Decoder): ScanBlock {
    if (DTYPES[dtype].kind !== 'block') return new ScanBlock(dtype, bytes, decoder);
    unpacker ??= new Decoder(reserve(BLOCK_VALUES * 4));
    return ScanBlock.ofFloats(unpacker.decode(dtype, bytes).values, decoder);
  }

  static ofFloats(values: Floats, decoder: Decoder): ScanBlock {
    return new ScanBlock(values instanceof Float32Array ? 'f32' : 'f64', bytesOf(values), decoder);
  }

  /** Valid until its decoder is used again. */
  get decoded(): Decoded {
    return (this.cache ??= this.decoder.decode(this.dtype, this.bytes));
  }

  /** Its values for the kernels; undefined where an f32 may not hold them exactly. */
  get narrow(): { readonly dtype: KernelType; readonly bytes: Uint8Array } | undefined {
    const { dtype, bytes } = this;
    if (isKernelType(dtype)) return { dtype, bytes };
    if (DTYPES[dtype].blockBytes > 2) return undefined;
    return { dtype: 'f32', bytes: bytesOf(this.decoded.values) };
  }

  /** One value, without the cost of widening all the halves. */
  at(index: number): number {
    if (!this.halves) return (this.values ??= this.decoded.values)[index]!;
    if (this.dtype === 'f16') return FLOAT_TABLES.f16()[this.halves[index]!]!;
    word[0] = this.halves[index]! << 16;
    return float[0]!;
  }

  /**
   * The first index of `from`, `from + step` and so on that may lie among `step` zeros in a row;
   * `length` or more if none does.
   */
  nextZero(from: number, step: number): number {
    const { halves, length } = this;
    if (halves) while (from < length && halves[from]! & 0x7fff) from += step;
    else if (this.dtype === 'f32') return nextZeroWord(viewOf(Int32Array, this.bytes), from, step);
    else for (const { values } = this.decoded; from < length && values[from] !== 0;) from += step;
    return from;
  }

  first(count: number): Exact[] {
    const values: Exact[] = [];
    for (let index = 0; index < Math.min(count, this.length); index++)
      values.push(this.halves ? this.at(index) : exactAt(this.decoded, index));
    return values;
  }
}
