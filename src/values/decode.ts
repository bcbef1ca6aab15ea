import { DTYPES, type DType } from '../model/dtypes';
import { decodeBlocks } from './gguf-blocks';
import { FLOAT_TABLES } from './small-floats';
import { widen } from './widen';

export type Floats = Float32Array | Float64Array;

export interface Decoded {
  /** A Float32Array where that is exact. Do not write to it. */
  readonly values: Floats;
  /** For 64-bit integers: what each lost by rounding to a double. */
  readonly residues?: Float64Array;
}

const INTEGERS = {
  u8: Uint8Array,
  u16: Uint16Array,
  u32: Uint32Array,
  i8: Int8Array,
  i16: Int16Array,
  i32: Int32Array,
  qint8: Int8Array,
  quint8: Uint8Array,
  qint32: Int32Array,
};

interface ArrayType<View> {
  new (buffer: ArrayBuffer, offset: number, length: number): View;
  readonly BYTES_PER_ELEMENT: number;
}

export const viewOf = <View>(Type: ArrayType<View>, bytes: Uint8Array): View =>
  new Type(bytes.buffer as ArrayBuffer, bytes.byteOffset, bytes.length / Type.BYTES_PER_ELEMENT);

export const bytesOf = ({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array =>
  new Uint8Array(buffer, byteOffset, byteLength);

function lookUp(table: Float32Array, patterns: Uint8Array, out: Float32Array): void {
  for (let i = 0; i < out.length; i++) out[i] = table[patterns[i]!]!;
}

function decodeWide(bytes: Uint8Array, isSigned: boolean, out: Float64Array): Decoded {
  const words = viewOf(Int32Array, bytes);
  const count = out.length / 2;
  for (let i = 0; i < count; i++) {
    const low = words[2 * i]! >>> 0;
    const high = (isSigned ? words[2 * i + 1]! : words[2 * i + 1]! >>> 0) * 2 ** 32;
    out[i] = high + low;
    out[count + i] = high - out[i]! + low;
  }
  return { values: out.subarray(0, count), residues: out.subarray(count) };
}

function magnitudes(parts: Floats, out: Float64Array): void {
  for (let i = 0; i < out.length; i++) {
    const real = parts[2 * i]!;
    const imaginary = parts[2 * i + 1]!;
    const square = real * real + imaginary * imaginary;
    // `hypot` is ten times slower, and needed only where a square leaves the range of doubles.
    out[i] = square > 1e-290 && square < Infinity ? Math.sqrt(square) : Math.hypot(real, imaginary);
  }
}

/** Turns stored bytes into numbers. Each result is valid until the next, and while its bytes are. */
export class Decoder {
  /** Results lie in `memory` for as long as they fit. */
  constructor(private memory: Uint8Array<ArrayBuffer> = new Uint8Array()) {}

  /** `bytes` are aligned, whole, little-endian units. */
  decode(dtype: DType, bytes: Uint8Array): Decoded {
    const { blockBytes, blockValues } = DTYPES[dtype];
    const count = (bytes.length / blockBytes) * blockValues;
    switch (dtype) {
      case 'f32':
        return { values: viewOf(Float32Array, bytes) };
      case 'f64':
        return { values: viewOf(Float64Array, bytes) };
      case 'i64':
      case 'u64':
        return decodeWide(bytes, dtype === 'i64', this.room(Float64Array, 2 * count));
      case 'c64':
      case 'c128': {
        const values = this.room(Float64Array, count);
        magnitudes(viewOf<Floats>(dtype === 'c64' ? Float32Array : Float64Array, bytes), values);
        return { values };
      }
      case 'i32':
      case 'u32':
      case 'qint32': {
        const values = this.room(Float64Array, count);
        values.set(viewOf<ArrayLike<number>>(INTEGERS[dtype], bytes));
        return { values };
      }
      default:
        return { values: this.decodeNarrow(dtype, bytes, count) };
    }
  }

  private decodeNarrow(
    dtype: Exclude<
      DType,
      'f32' | 'f64' | 'i64' | 'u64' | 'c64' | 'c128' | `${'i' | 'u' | 'qint'}32`
    >,
    bytes: Uint8Array,
    count: number,
  ): Float32Array {
    const out = this.room(Float32Array, count);
    switch (dtype) {
      case 'bool':
        for (let i = 0; i < count; i++) out[i] = Math.min(bytes[i]!, 1);
        break;
      case 'f8e4m3':
      case 'f8e5m2':
      case 'f8e4m3fnuz':
      case 'f8e5m2fnuz':
      case 'f8e8m0':
        lookUp(FLOAT_TABLES[dtype](), bytes, out);
        break;
      case 'f16':
      case 'bf16':
        widen(dtype, bytes, out);
        break;
      case 'u8':
      case 'u16':
      case 'i8':
      case 'i16':
      case 'qint8':
      case 'quint8':
        out.set(viewOf<ArrayLike<number>>(INTEGERS[dtype], bytes));
        break;
      default:
        decodeBlocks(dtype, bytes, out);
    }
    return out;
  }

  private room<View>(Type: ArrayType<View>, count: number): View {
    const bytes = count * Type.BYTES_PER_ELEMENT;
    if (this.memory.length < bytes) this.memory = new Uint8Array(bytes);
    return new Type(this.memory.buffer, this.memory.byteOffset, count);
  }
}
