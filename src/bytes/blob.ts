import { ScopeError } from '../model/errors';
import type { BlobOrigin } from '../model/origin';
import { checkRange, type ByteSource } from './source';

/** Small enough to be still in the core's cache when it is measured. */
const CHUNK_BYTES = 2 ** 20;
/** Larger, since each is a request of its own. */
const SLICE_BYTES = 4 * CHUNK_BYTES;

// Chromium collects a reader that only a waiting function holds, and its read then never ends.
const openReaders = new Set<ReadableStreamBYOBReader>();

function gone(): never {
  throw new ScopeError(
    'unavailable',
    'The file was deleted or rewritten after it was opened. Open it again.',
  );
}

/** Undefined in older Safari, whose blobs cannot be read into a given buffer. */
function readerInto(blob: Blob): ReadableStreamBYOBReader | undefined {
  try {
    return blob.stream().getReader({ mode: 'byob' });
  } catch {
    return undefined;
  }
}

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
      const part = blob.slice(offset, offset + length);
      const reader = readerInto(part);
      if (!reader) return yield* slicesOf(part, signal);
      openReaders.add(reader);
      try {
        let buffer = new ArrayBuffer(Math.min(length, CHUNK_BYTES));
        for (let left = length; left > 0;) {
          signal?.throwIfAborted();
          const min = Math.min(left, buffer.byteLength);
          const { value } = await reader.read(new Uint8Array(buffer), { min }).catch(gone);
          if (!value?.length) gone();
          left -= value.length;
          buffer = value.buffer;
          yield value;
        }
      } finally {
        await reader.cancel().catch(() => undefined);
        openReaders.delete(reader);
      }
    },
  };
}
