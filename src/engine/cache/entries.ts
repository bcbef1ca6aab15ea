// A file of the cache: a CRC-32, then a list of measurements.
import { crc32 } from '../../bytes/codecs/crc32';
import { viewOf } from '../../bytes/view';
import { decode, encode } from '../../encodings/packed';
import type { Change } from '../../model/measurements';

export type Entry = Change & { readonly value: object };

const SUM_BYTES = 4;

export function fileOf(entries: readonly Entry[]): Uint8Array {
  const body = encode(entries);
  const file = new Uint8Array(SUM_BYTES + body.length);
  viewOf(file).setUint32(0, crc32(body), true);
  file.set(body, SUM_BYTES);
  return file;
}

/** Throws where the file is damaged. */
export function entriesIn(file: Uint8Array): Entry[] {
  const body = file.subarray(SUM_BYTES);
  if (viewOf(file).getUint32(0, true) !== crc32(body)) throw new Error('The entry is damaged.');
  return decode(body) as Entry[];
}

/** A failure to read, or to match a checksum, may pass. */
export const isLasting = (value: unknown): value is object =>
  typeof value === 'object' &&
  value !== null &&
  !('obstacle' in value && value.obstacle) &&
  !('failed' in value && Array.isArray(value.failed) && value.failed.length > 0);

/** The CRCs of a tensor's bytes name its file, by a path or an address that may be signed. */
export const withoutPlaces = (value: object): object =>
  Object.fromEntries(Object.entries(value).filter(([name]) => name !== 'crcs'));
