// The CRCs of the bytes that the scan reads anyway, so that a file is verified without a second read.
import { crc32, joinCrc32 } from '../../bytes/codecs/crc32';
import { placeOf } from '../../bytes/joined';
import type { CrcKind, PlaceCrc } from '../../model/checksums';
import type { Origin } from '../../model/origin';

/** A tensor that lies scattered is cheaper to read again than to keep track of. */
const MOST_PLACES = 4096;

/** Joins the places that follow one another, and leaves out what is there twice. */
export function joinedCrcs(places: readonly PlaceCrc[]): PlaceCrc[] {
  const joined: PlaceCrc[] = [];
  const sorted = places.toSorted((a, b) =>
    a[0] === b[0] ? a[1] - b[1] || b[2] - a[2] : a[0] < b[0] ? -1 : 1,
  );
  for (const place of sorted) {
    const [[origin, offset, length, crc, kind], last] = [place, joined.at(-1)];
    const end = last?.[0] === origin ? last[1] + last[2] : -1;
    if (offset > end) joined.push(place);
    else if (offset === end)
      joined[joined.length - 1] = [
        origin,
        last![1],
        last![2] + length,
        joinCrc32(last![3], crc, length, kind),
        kind,
      ];
  }
  return joined;
}

export class CrcLog {
  readonly places: [...PlaceCrc][] = [];

  constructor(private readonly kind: CrcKind) {}

  add(origin: Origin, offset: number, bytes: Uint8Array): void {
    const [id, start] = placeOf({ origin, offset, length: bytes.length });
    const last = this.places.at(-1);
    if (last?.[0] === id && last[1] + last[2] === start) {
      last[2] += bytes.length;
      last[3] = crc32(bytes, last[3], this.kind);
    } else if (this.places.length < MOST_PLACES)
      this.places.push([id, start, bytes.length, crc32(bytes, 0, this.kind), this.kind]);
  }
}
