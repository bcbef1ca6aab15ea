import type { Origin } from '../model/origin';
import { checkRange, type ByteSource } from './source';
import { sliceOf } from './sources';

const WINDOWS = 16;

export function isRemote(origin: Origin): boolean {
  if (origin.kind === 'inflated') return isRemote(origin.span.origin);
  if (origin.kind === 'joined') return origin.spans.some((span) => isRemote(span.origin));
  return origin.kind === 'url' || origin.kind === 'kernel';
}

/** For headers: a small read takes in its surroundings, so that those near it cost nothing more. */
export function buffered(source: ByteSource): ByteSource {
  const { origin, size } = source;
  const leastBytes = isRemote(origin) ? 64 * 1024 : 16 * 1024;
  const windows: { start: number; end: number; bytes: Promise<Uint8Array> }[] = [];
  return {
    origin,
    size,
    stream: (offset, length, signal) => source.stream(offset, length, signal),
    async read(offset, length, signal) {
      checkRange(size, offset, length);
      if (length === 0) return new Uint8Array();
      let near = windows.find(({ start, end }) => start <= offset && offset + length <= end);
      if (!near) {
        if (length > leastBytes) return source.read(offset, length, signal);
        const end = Math.min(offset + leastBytes, size);
        const start = Math.max(end - leastBytes, 0);
        near = { start, end, bytes: source.read(start, end - start, signal) };
        if (windows.unshift(near) > WINDOWS) windows.pop();
      }
      return (await near.bytes).subarray(offset - near.start, offset - near.start + length);
    },
  };
}

/** A part of a source that is read through it, and so shares its buffer. */
export function partOf(source: ByteSource, offset: number, length: number): ByteSource {
  const { origin } = sliceOf(source, offset, length);
  return {
    origin,
    size: length,
    stream(from, count, signal) {
      checkRange(length, from, count);
      return source.stream(offset + from, count, signal);
    },
    async read(from, count, signal) {
      checkRange(length, from, count);
      return source.read(offset + from, count, signal);
    },
  };
}
