/** Names the folder or the database. A change to what an entry holds or means needs a new one. */
export const CACHE_FORMAT = 'measurements-v2';

export interface Holding {
  readonly folder: string;
  readonly bytes: number;
  readonly usedMs: number;
}

/** Where a cache keeps its files. They are only ever added, each whole or not at all, so writers need no lock. */
export interface Shelf {
  readonly mostBytes: number;
  list(): Promise<Holding[]>;
  /** Counts as a use. */
  read(folder: string): Promise<Uint8Array[]>;
  add(folder: string, file: Uint8Array): Promise<void>;
  remove(folder: string): Promise<void>;
}
