// Buffers for a block of f32 in the kernels' memory, which pass from one kernel to the next uncopied.
import { reserve } from '../bytes/wasm';
import { BLOCK_VALUES } from './blocks';

/** Kernels write a little past what they are asked for. */
export const BUFFER_BYTES = BLOCK_VALUES * 4 + 1024;
const MOST_RESERVED = 64;

const free: Uint8Array<ArrayBuffer>[] = [];
let reserved = 0;

/** Once many readers hold one at the same time, further ones get ordinary memory. */
export function leaseBuffer(): { values: Float32Array; release(): void } {
  const bytes = free.pop() ?? (reserved++ < MOST_RESERVED ? reserve(BUFFER_BYTES) : undefined);
  return {
    values: bytes
      ? new Float32Array(bytes.buffer, bytes.byteOffset, BLOCK_VALUES)
      : new Float32Array(BLOCK_VALUES),
    release() {
      if (bytes) free.push(bytes);
    },
  };
}
