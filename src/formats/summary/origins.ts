// A summary names its bytes by number, and a file only by a path below its own folder. So one from
// a stranger can reach neither the reader's disk nor another host.
import { checkLimit } from '../../model/limits';
import type { Origin, Span } from '../../model/origin';
import { addressBelow } from '../../bytes/http/address';
import { damaged } from './packing';
import type { StoredOrigin, StoredSpan } from './schema';

/** A zip member in a gzipped tar is as deep as real files go. */
const MOST_LAYERS = 12;

export class OriginTable {
  readonly stored: StoredOrigin[] = [];
  private readonly places = new Map<string, number | undefined>();

  /** `files` gives, by origin id, the paths of the files that will lie below the summary. */
  constructor(private readonly files: ReadonlyMap<string, string>) {}

  /** Undefined where the bytes will not be there. */
  placeOf(origin: Origin): number | undefined {
    if (!this.places.has(origin.id)) {
      const stored = this.store(origin);
      this.places.set(origin.id, stored && this.add(stored));
    }
    return this.places.get(origin.id);
  }

  add(origin: StoredOrigin): number {
    return this.stored.push(origin) - 1;
  }

  private store(origin: Origin): StoredOrigin | undefined {
    const path = this.files.get(origin.id);
    if (path !== undefined) return { kind: 'file', path, size: origin.size };
    if (origin.kind === 'inflated') {
      const span = this.storeSpan(origin.span);
      return span && { kind: 'inflated', compression: origin.compression, span, size: origin.size };
    }
    if (origin.kind !== 'joined') return undefined;
    const spans = origin.spans.map((span) => this.storeSpan(span));
    return spans.every((span) => span !== undefined) ? { kind: 'joined', spans } : undefined;
  }

  private storeSpan({ origin, offset, length }: Span): StoredSpan | undefined {
    const place = this.placeOf(origin);
    return place === undefined ? undefined : { origin: place, offset, length };
  }
}

/** Null stands for a file beside a summary that has no address, such as a dropped one. */
export function restoreOrigins(
  stored: readonly StoredOrigin[],
  scope: string,
  address: string | undefined,
): (Origin | null)[] {
  const origins: (Origin | null)[] = [];
  const layers: number[] = [];

  function restoreSpan({ origin: place, offset, length }: StoredSpan): Span | null {
    const origin = origins[place];
    const depth = (layers[place] ?? 0) + 1;
    if (origin === undefined || depth > MOST_LAYERS || offset + length > (origin?.size ?? Infinity))
      throw damaged('it names bytes that it does not have');
    layers[origins.length] = Math.max(layers[origins.length] ?? 0, depth);
    return origin && { origin, offset, length };
  }

  function restore(origin: StoredOrigin, id: string): Origin | null {
    switch (origin.kind) {
      case 'bytes':
        return { kind: 'blob', id, size: origin.bytes.length, blob: new Blob([origin.bytes]) };
      case 'file': {
        if (address === undefined) return null;
        const url = addressBelow(address, origin.path);
        if (!url) throw damaged('it names a file outside its own folder');
        return { kind: 'url', id: `${url}:${origin.size}`, url, size: origin.size };
      }
      case 'inflated': {
        checkLimit('decompressedBytes', origin.size);
        const span = restoreSpan(origin.span);
        return span && { ...origin, id, span };
      }
      case 'joined': {
        const spans = origin.spans.map(restoreSpan);
        const size = origin.spans.reduce((sum, { length }) => sum + length, 0);
        return spans.every((span) => span !== null) ? { kind: 'joined', id, size, spans } : null;
      }
    }
  }

  for (const origin of stored) origins.push(restore(origin, `${scope}/${origins.length}`));
  return origins;
}
