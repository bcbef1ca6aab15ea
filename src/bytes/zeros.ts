import type { Span, ZerosOrigin } from '../model/origin';
import { checkRange, type ByteSource } from './source';

const CHUNK_BYTES = 2 ** 20;

export const zerosSpan = (length: number): Span => ({
  origin: { kind: 'zeros', id: `zeros${length}`, size: length },
  offset: 0,
  length,
});

export function zerosSource(origin: ZerosOrigin): ByteSource {
  async function read(offset: number, length: number, signal?: AbortSignal): Promise<Uint8Array> {
    signal?.throwIfAborted();
    checkRange(origin.size, offset, length);
    return new Uint8Array(length);
  }
  return {
    origin,
    size: origin.size,
    read,
    async *stream(offset, length, signal) {
      for (let done = 0; done < length; done += CHUNK_BYTES)
        yield await read(offset + done, Math.min(length - done, CHUNK_BYTES), signal);
    },
  };
}
