import binary from './assembly/halves?wasm';
import { isShared, pointerTo, sharedWasm } from '../bytes/wasm';

/** The exports of `assembly/halves.ts`. */
export interface Widening {
  widenF16(from: number, to: number, count: number): void;
  widenBf16(from: number, to: number, count: number): void;
}

/** Few enough to stay in the first-level cache. */
const STEP_VALUES = 4096;

const halves = sharedWasm<Widening>(binary, STEP_VALUES * 6);

export function widen(dtype: 'f16' | 'bf16', stored: Uint8Array, out: Float32Array): void {
  const { exports, bytes, room } = halves();
  const wide = room + STEP_VALUES * 2;
  for (let at = 0; at < out.length; at += STEP_VALUES) {
    const count = Math.min(STEP_VALUES, out.length - at);
    const from = pointerTo(stored.subarray(at * 2, (at + count) * 2), room);
    // The kernels write whole eights.
    const isInPlace = isShared(out) && count % 8 === 0;
    const to = isInPlace ? out.byteOffset + at * 4 : wide;
    exports[dtype === 'f16' ? 'widenF16' : 'widenBf16'](from, to, count);
    if (!isInPlace) out.set(new Float32Array(bytes.buffer, wide, count), at);
  }
}
