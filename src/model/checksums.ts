import type { Origin } from './origin';

/** Something that a file's bytes can be held against. */
export interface Checksum {
  /** The same whenever the same file is held against the same sum. */
  readonly id: string;
  readonly file: string;
  readonly origin: Origin;
  /** `zip` stands for the CRCs of all its members. The others are of the whole file. */
  readonly kind: 'zip' | 'crc32' | 'sha256';
  /** In hex. */
  readonly expected?: string;
  /** For people: `SHA256SUMS`, `its host`. */
  readonly statedBy?: string;
}

/** Bytes of the origin with this id. */
export type Place = readonly [origin: string, offset: number, length: number];

/** A place, and the CRC-32 of its bytes. */
export type PlaceCrc = readonly [...Place, crc: number];

export interface Verification {
  /** How many sums were found right. A zip may have none. */
  readonly passed: number;
  /** The first few that were not. `member` is absent for a whole file. */
  readonly failed: readonly { readonly member?: string; readonly place: Place }[];
  /** Why it could not be finished. */
  readonly obstacle?: string;
}
