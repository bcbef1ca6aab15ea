import type { BlobOrigin } from '../model/origin';
import { gone, streamBlob } from './blob-stream';
import { checkRange, type ByteSource } from './source';

/** Each is a request of its own. */
const SLICE_BYTES = 4 * 2 ** 20;

async function* slicesOf(blob: Blob, signal?: AbortSignal): AsyncIterable<Uint8Array> {
  for (let offset = 0; offset < blob.size; offset += SLICE_BYTES) {
    signal?.throwIfAborted();
    yield new Uint8Array(
      await blob
        .slice(offset, offset + SLICE_BYTES)
        .arrayBuffer()
        .catch(gone),
    );
  }
}

export function blobOrigin(blob: Blob): BlobOrigin {
  // `randomUUID` is missing on pages served over plain HTTP.
  const id = crypto.getRandomValues(new BigUint64Array(1)).join();
  return { kind: 'blob', id, size: blob.size, blob };
}

export function blobSource(origin: BlobOrigin): ByteSource {
  const { blob, size } = origin;
  return {
    origin,
    size,
    async read(offset, length, signal) {
      checkRange(size, offset, length);
      signal?.throwIfAborted();
      return new Uint8Array(
        await blob
          .slice(offset, offset + length)
          .arrayBuffer()
          .catch(gone),
      );
    },
    async *stream(offset, length, signal) {
      checkRange(size, offset, length);
      if (length === 0) return;
      const end = offset + length;
      const isStreamed = yield* streamBlob(origin, offset, end, signal);
      if (!isStreamed) yield* slicesOf(blob.slice(offset, end), signal);
    },
  };
}
