import { uint64At, viewOf } from '../bytes/view';
import { ScopeError } from '../model/errors';

/** Reads forward through a structure that is at hand whole, so that running off its end is damage. */
export class ByteReader {
  at = 0;
  private readonly view: DataView;

  /** `what` is the structure, for messages: `HDF5 metadata`. */
  constructor(
    readonly bytes: Uint8Array,
    private readonly what: string,
  ) {
    this.view = viewOf(bytes);
  }

  get left(): number {
    return this.bytes.length - this.at;
  }

  damaged(): ScopeError {
    return new ScopeError('malformed', `Its ${this.what} is damaged. Download or save it again.`);
  }

  /** Gives where it was. */
  skip(length: number): number {
    if (!(length >= 0 && length <= this.left)) throw this.damaged();
    return (this.at += length) - length;
  }

  take(length: number): Uint8Array {
    return this.bytes.subarray(this.skip(length), this.at);
  }

  part(length: number): ByteReader {
    return new ByteReader(this.take(length), this.what);
  }

  /** `magic` has one character for each byte. */
  expect(magic: string): void {
    for (const letter of magic) if (this.u8() !== letter.charCodeAt(0)) throw this.damaged();
  }

  u8(): number {
    return this.view.getUint8(this.skip(1));
  }

  u16(): number {
    return this.view.getUint16(this.skip(2), true);
  }

  u32(): number {
    return this.view.getUint32(this.skip(4), true);
  }

  u64(): number {
    return uint64At(this.view, this.skip(8));
  }

  /** Little-endian, of any width. */
  unsigned(bytes: number): number {
    return this.take(bytes).reduceRight((value, byte) => value * 256 + byte, 0);
  }

  /** LEB128. */
  varint(): number {
    for (let [value, scale] = [0, 1]; scale < 2 ** 70; scale *= 128) {
      const byte = this.u8();
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
    throw this.damaged();
  }

  /** Each item takes a byte at the least, which bounds a false count. */
  list<Item>(count: number, item: (index: number) => Item): Item[] {
    if (count > this.left) throw this.damaged();
    return Array.from({ length: Math.max(count, 0) }, (_, index) => item(index));
  }
}
