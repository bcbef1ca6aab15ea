import type { Origin, Span } from './origin';

/** Zip's, and Castagnoli's, which TensorFlow uses. */
export type CrcKind = 'crc32' | 'crc32c';

/** A part of a file, and the CRC that was saved for it. */
export interface Member {
  readonly name?: string;
  readonly span: Span;
  readonly expected: number;
}

/** The CRCs that a layout met while it opened a file. */
export interface SavedCrcs {
  readonly kind: CrcKind;
  readonly members: readonly Member[];
}

/** Something that a file's bytes can be held against. */
export interface Checksum {
  /** The same whenever the same file is held against the same sum. */
  readonly id: string;
  readonly file: string;
  readonly origin: Origin;
  /** `zip` stands for the CRCs of all its members. The others are of `members`, or else of the whole file. */
  readonly kind: 'zip' | CrcKind | 'sha256';
  readonly members?: readonly Member[];
  /** In hex. */
  readonly expected?: string;
  /** For people: `SHA256SUMS`, `its host`. */
  readonly statedBy?: string;
}

/** Bytes of the origin with this id. */
export type Place = readonly [origin: string, offset: number, length: number];

/** A place, and the CRC of its bytes. */
export type PlaceCrc = readonly [...Place, crc: number, kind: CrcKind];

export const crcKindOf = ({ kind }: Checksum): CrcKind => (kind === 'crc32c' ? kind : 'crc32');

export interface Verification {
  /** How many sums were found right. A zip may have none. */
  readonly passed: number;
  /** The first few that were not. `member` is absent for a whole file. */
  readonly failed: readonly { readonly member?: string; readonly place: Place }[];
  /** Why it could not be finished. */
  readonly obstacle?: string;
}
