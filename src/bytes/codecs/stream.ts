import type { ByteSource } from '../source';
import { damaged, type Decompressor } from './decompressor';

const LEAST_READ = 16 * 1024;
/** No header or block needs this much at once. */
const MOST_INPUT = 2 ** 20;

function concatenated(first: Uint8Array, second: Uint8Array): Uint8Array {
  const both = new Uint8Array(first.length + second.length);
  both.set(first);
  both.set(second, first.length);
  return both;
}

/** A decompressor, fed from the range of a source. */
export class DecompressedStream {
  /** Read from the source and not yet taken. While `chunks` is open, it may lie in their memory. */
  private input: Uint8Array = new Uint8Array();
  private chunks?: AsyncIterator<Uint8Array>;

  constructor(
    readonly decompressor: Decompressor,
    /** The offset in the source of the first byte not yet taken. */
    public position: number,
    private readonly end: number,
  ) {}

  get heldBytes(): number {
    return this.decompressor.heldBytes + this.input.length;
  }

  /**
   * Hands some output, perhaps none, to `take`, which must copy what it keeps. False once no more can
   * come. `likelyBytes` is how much input the caller expects to need. Call `rest` after the last.
   */
  async next(
    source: ByteSource,
    take: (output: Uint8Array) => void,
    likelyBytes = Infinity,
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
      if (input.length >= MOST_INPUT) throw damaged();
    }
    this.input = new Uint8Array(input);
    const chunk = await this.nextChunk(source, Math.max(likelyBytes, input.length), signal);
    this.input = this.input.length > 0 ? concatenated(this.input, chunk) : chunk;
    return true;
  }

  /** Lets go of the source. It can go on later, with another. */
  async rest(): Promise<void> {
    const { chunks } = this;
    if (!chunks) return;
    this.input = new Uint8Array(this.input);
    this.chunks = undefined;
    await chunks.return?.();
  }

  private async nextChunk(
    source: ByteSource,
    likelyBytes: number,
    signal?: AbortSignal,
  ): Promise<Uint8Array> {
    for (; ; this.chunks = undefined) {
      const from = this.position + this.input.length;
      const length = Math.min(likelyBytes + LEAST_READ, this.end - from);
      this.chunks ??= source.stream(from, length, signal)[Symbol.asyncIterator]();
      const { done, value } = await this.chunks.next();
      if (!done) return value;
    }
  }
}
