import type { UrlOrigin } from '../../model/origin';
import { blobSource } from '../blob';
import { readCached } from './blocks';
import { fetchRange } from './range';
import { checkRange, collect, type ByteSource } from '../source';

/** A longer range has a request of its own and stays out of the cache. */
const CACHED_READ_BYTES = 2 ** 20;

export function httpSource(origin: UrlOrigin): ByteSource {
  const { id, size, head } = origin;
  const held = head && blobSource({ kind: 'blob', id, size: head.size, blob: head });

  async function* stream(
    offset: number,
    length: number,
    signal?: AbortSignal,
  ): AsyncIterable<Uint8Array> {
    checkRange(size, offset, length);
    signal?.throwIfAborted();
    const heldBytes = Math.max(0, Math.min((held?.size ?? 0) - offset, length));
    if (held && heldBytes > 0) yield* held.stream(offset, heldBytes, signal);
    const unheldBytes = length - heldBytes;
    if (unheldBytes > CACHED_READ_BYTES)
      yield* fetchRange(origin, offset + heldBytes, unheldBytes, signal);
    else if (unheldBytes > 0)
      yield* await readCached(origin, offset + heldBytes, unheldBytes, signal);
  }

  return {
    origin,
    size,
    stream,
    async read(offset, length, signal) {
      checkRange(size, offset, length);
      if (held && offset + length <= held.size) return held.read(offset, length, signal);
      return collect(stream(offset, length, signal), length);
    },
  };
}
