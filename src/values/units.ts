/**
 * Regroups chunks of any length into aligned blocks of one length, copying only where it must.
 * Sums over blocks then come out the same to the last digit, however the bytes arrived.
 */
export class BlockCutter {
  private spare: Uint8Array;
  private held = 0;
  private left = 0;
  private blockBytes = 0;
  private alignment = 1;

  /** Given `room` for a block, all that it gives lie in the same memory as that. */
  constructor(private readonly room?: Uint8Array) {
    this.spare = room ?? new Uint8Array();
  }

  /** Begins a run of `units` units, to be cut every `blockUnits` of them. */
  begin(units: number, blockUnits: number, unitBytes: number): void {
    this.held = 0;
    this.left = units * unitBytes;
    this.blockBytes = blockUnits * unitBytes;
    this.alignment = Math.min(unitBytes & -unitBytes, 8);
  }

  /** Each block is valid until the next. What does not fill one waits for the next chunk. */
  *cut(chunk: Uint8Array): Generator<Uint8Array> {
    for (let at = 0; at < chunk.length && this.left > 0;) {
      const wanted = Math.min(this.blockBytes, this.left);
      let block = chunk.subarray(at, (at += wanted - this.held));
      const isElsewhere = this.room && block.buffer !== this.room.buffer;
      if (isElsewhere || block.length < wanted || block.byteOffset % this.alignment !== 0) {
        if (this.spare.length < wanted) this.spare = new Uint8Array(wanted);
        this.spare.set(block, this.held);
        this.held = (this.held + block.length) % wanted;
        if (this.held > 0) return;
        block = this.spare.subarray(0, wanted);
      }
      this.left -= wanted;
      yield block;
    }
  }
}

/** A copy with the bytes of each word reversed. */
export function swapped(bytes: Uint8Array, wordBytes: number): Uint8Array {
  const result = new Uint8Array(bytes.length);
  for (let i = 0; i < bytes.length; i++) result[i] = bytes[i ^ (wordBytes - 1)]!;
  return result;
}
