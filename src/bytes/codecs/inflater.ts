import { Gunzip, Inflate } from 'fflate';
import { ScopeError } from '../../model/errors';
import type { InflatedOrigin } from '../../model/origin';

/** One push gives at most about a thousand times this. */
export const PUSH_BYTES = 16 * 1024;

const WINDOW_BYTES = 32 * 1024;

/** The fields in which fflate keeps its state, its output so far and its unread input. */
interface Internals {
  s: { b?: number };
  o: Uint8Array;
  p: Uint8Array;
  /** One more than the offset in `p` of the next gzip header, while that is awaited. */
  v?: number;
  /** How much of a gzip file has been pushed. */
  r?: number;
}

/** A decompressor that can be copied mid-stream, which `DecompressionStream` cannot. */
export class Inflater {
  private readonly stream: Gunzip | Inflate;

  constructor(private readonly compression: InflatedOrigin['compression']) {
    this.stream = compression === 'gzip' ? new Gunzip() : new Inflate();
  }

  /** `onMember` hears where each gzip member after the first begins, between their outputs. */
  push(
    input: Uint8Array,
    onOutput: (output: Uint8Array) => void,
    onMember?: (offset: number) => void,
  ): void {
    Object.assign(this.stream, { ondata: onOutput, onmember: onMember });
    try {
      this.stream.push(input);
    } catch (error) {
      // BSD tar pads what it pipes out.
      if (this.end !== undefined) return;
      const cause = error instanceof Error ? ` (${error.message})` : '';
      throw new ScopeError('malformed', `Its compressed data is damaged${cause}. Get it again.`);
    }
  }

  /** Where the last gzip member ended, if its trailer is whole and nothing but zeros has come since. */
  get end(): number | undefined {
    const { v = 0, r = 0, p } = this.stream as unknown as Internals;
    const hasEnded = v > 1 && p.length >= v - 1 && p.subarray(v - 1).every((byte) => byte === 0);
    return hasEnded ? r - p.length + v - 1 : undefined;
  }

  get heldBytes(): number {
    return (this.stream as unknown as Internals).o.length + 2 * WINDOW_BYTES;
  }

  /** Holds only the window that later data can refer to. */
  copy(): Inflater {
    const { s, o, p } = this.stream as unknown as Internals;
    const history = o.slice(Math.max((s.b ?? 0) - WINDOW_BYTES, 0), s.b ?? 0);
    const copy = new Inflater(this.compression);
    Object.assign(copy.stream, this.stream, {
      s: { ...s, b: history.length },
      o: history,
      p: p.slice(),
      ondata: undefined,
    });
    return copy;
  }
}
