import type { ByteSource } from '../source';
import { damaged, type Decompressor } from './decompressor';

const LEAST_READ = 16 * 1024;
const MOST_READ = 2 ** 20;

/** A decompressor, fed from the range of a source. */
export class DecompressedStream {
  /** Read from the source and not yet taken. */
  private input: Uint8Array = new Uint8Array();

  /** The read that follows the input, begun while that is decompressed. */
  private ahead?: { readonly position: number; readonly bytes: Promise<Uint8Array | undefined> };

  constructor(
    readonly decompressor: Decompressor,
    /** The offset in the source of the first byte not yet taken. */
    public position: number,
    private readonly end: number,
  ) {}

  get heldBytes(): number {
    return (
      this.decompressor.heldBytes +
      (Number(this.input.length > 0) + Number(!!this.ahead)) * MOST_READ
    );
  }

  /**
   * Hands some output, perhaps none, to `take`, which must copy what it keeps. False once no more can
   * come. `likelyBytes` is how much input the caller expects to need.
   */
  async next(
    source: ByteSource,
    take: (output: Uint8Array) => void,
    likelyBytes = MOST_READ,
    signal?: AbortSignal,
  ): Promise<boolean> {
    signal?.throwIfAborted();
    const { decompressor, input } = this;
    const left = this.end - this.position;
    if (input.length > 0 || left === 0) {
      const wasAtEnd = decompressor.isAtEnd;
      const { consumed, output } = decompressor.step(input);
      this.input = input.subarray(consumed);
      this.position += consumed;
      take(output);
      if (consumed + output.length > 0) return true;
      if (input.length === left || (wasAtEnd && decompressor.isAtEnd)) return false;
      if (input.length >= MOST_READ) throw damaged();
    }
    const wanted = Math.min(Math.max(likelyBytes, 2 * input.length) + LEAST_READ, MOST_READ, left);
    const early = this.ahead?.position === this.position ? await this.ahead.bytes : undefined;
    this.input = early ?? (await source.read(this.position, wanted, signal));
    const position = this.position + this.input.length;
    // Where a decompressor leaves some of its input, the next read begins elsewhere.
    const goesOn = input.length === 0 && likelyBytes > this.input.length && position < this.end;
    this.ahead = goesOn
      ? {
          position,
          bytes: source
            .read(position, Math.min(MOST_READ, this.end - position), signal)
            .catch(() => undefined),
        }
      : undefined;
    return true;
  }
}
