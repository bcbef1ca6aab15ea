import type { JoinedOrigin, Origin, Span } from '../model/origin';
import { checkRange, collect, type ByteSource } from './source';
import type { Place } from '../model/checksums';

export function joinedOrigin(spans: readonly Span[]): JoinedOrigin {
  const id = spans.map(({ origin, offset, length }) => `${origin.id}@${offset}+${length}`).join();
  return { kind: 'joined', id, size: spans.reduce((size, span) => size + span.length, 0), spans };
}

/** A range of a slice is a range of the file beneath, where the scan can join it to its neighbours. */
export function unsliced(span: Span): Span {
  const [only, second] = span.origin.kind === 'joined' ? span.origin.spans : [];
  if (!only || second) return span;
  return unsliced({ origin: only.origin, offset: only.offset + span.offset, length: span.length });
}

export function placeOf(span: Span): Place {
  const { origin, offset, length } = unsliced(span);
  return [origin.id, offset, length];
}

/** The file that an origin's first bytes come from. */
export function rootOf(origin: Origin): Origin {
  if (origin.kind === 'inflated') return rootOf(origin.span.origin);
  return origin.kind === 'joined' && origin.spans[0] ? rootOf(origin.spans[0].origin) : origin;
}

export function joinedSource(
  origin: JoinedOrigin,
  sourceOf: (origin: Origin) => ByteSource,
): ByteSource {
  function partsOf(offset: number, length: number): Span[] {
    checkRange(origin.size, offset, length);
    const parts: Span[] = [];
    let start = 0;
    for (const span of origin.spans) {
      const from = Math.max(offset - start, 0);
      const to = Math.min(offset + length - start, span.length);
      if (from < to)
        parts.push({ origin: span.origin, offset: span.offset + from, length: to - from });
      start += span.length;
    }
    return parts;
  }

  async function* stream(
    offset: number,
    length: number,
    signal?: AbortSignal,
  ): AsyncIterable<Uint8Array> {
    for (const part of partsOf(offset, length))
      yield* sourceOf(part.origin).stream(part.offset, part.length, signal);
  }

  return {
    origin,
    size: origin.size,
    stream,
    async read(offset, length, signal) {
      const [first, second] = partsOf(offset, length);
      if (first && !second) return sourceOf(first.origin).read(first.offset, length, signal);
      return collect(stream(offset, length, signal), length);
    },
  };
}
