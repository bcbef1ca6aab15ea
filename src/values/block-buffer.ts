// Buffers for a block of f32 in the kernels' memory, which pass from one kernel to the next uncopied.
import { bufferPool } from '../bytes/wasm';
import { BLOCK_VALUES } from './blocks';

/** Kernels write a little past what they are asked for. */
export const BUFFER_BYTES = BLOCK_VALUES * 4 + 1024;

const lease = bufferPool(BUFFER_BYTES, 64);

export function leaseBuffer(): { values: Float32Array; release(): void } {
  const { bytes, release } = lease();
  return { values: new Float32Array(bytes.buffer, bytes.byteOffset, BLOCK_VALUES), release };
}
