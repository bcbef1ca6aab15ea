// A file of the cache: a CRC-32, then MessagePack of each table's keys and values.
import { crc32 } from '../../bytes/codecs/crc32';
import { viewOf } from '../../bytes/view';
import { decode, encode } from '../../encodings/packed';
import type { Verification } from '../../model/checksums';
import type { Change, Delta, Measure, Statistics } from '../../model/measurements';
import { DELTAS, pack, STATISTICS, unpack, type Packed } from '../packing/measurements';

export type Entry = Change & { readonly value: object };

interface Tables {
  readonly statistics: readonly [keys: string[], Packed<Statistics>];
  readonly deltas: readonly [keys: string[], Packed<Delta>];
  readonly checksums: readonly [keys: string[], Verification[]];
}

const SUM_BYTES = 4;

/** The CRCs of a tensor's bytes name its file, by a path or an address that may be signed. */
export function fileOf(entries: readonly Entry[], keepsCrcs: boolean): Uint8Array {
  function table<Value, Stored>(
    wanted: Measure,
    stored: (values: Value[]) => Stored,
  ): [string[], Stored] {
    const own = entries.filter(({ kind }) => kind === wanted);
    return [own.map(({ key }) => key), stored(own.map(({ value }) => value as Value))];
  }
  const tables: Tables = {
    statistics: table('statistics', (values: Statistics[]) =>
      pack(
        STATISTICS,
        values.map((it) => (it.crcs && !keepsCrcs ? { ...it, crcs: undefined } : it)),
      ),
    ),
    deltas: table('deltas', (values: Delta[]) => pack(DELTAS, values)),
    checksums: table('checksums', (values: Verification[]) => values),
  };
  const body = encode(tables);
  const file = new Uint8Array(SUM_BYTES + body.length);
  viewOf(file).setUint32(0, crc32(body), true);
  file.set(body, SUM_BYTES);
  return file;
}

/** Throws where the file is damaged. */
export function entriesIn(file: Uint8Array): Entry[] {
  const body = file.subarray(SUM_BYTES);
  if (viewOf(file).getUint32(0, true) !== crc32(body)) throw new Error('The entry is damaged.');
  const { statistics, deltas, checksums } = decode(body) as Tables;
  const listed = (kind: Measure, keys: string[], values: (object | undefined)[]): Entry[] =>
    keys.map((key, at) => ({ kind, key, value: values[at]! }));
  return [
    ...listed('statistics', statistics[0], unpack(STATISTICS, statistics[1])),
    ...listed('deltas', deltas[0], unpack(DELTAS, deltas[1])),
    ...listed('checksums', ...checksums),
  ];
}

/** A failure to read, or to match a checksum, may pass. */
export const isLasting = (value: unknown): value is object =>
  typeof value === 'object' &&
  value !== null &&
  !('obstacle' in value && value.obstacle) &&
  !('failed' in value && Array.isArray(value.failed) && value.failed.length > 0);
