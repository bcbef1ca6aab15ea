// What a page and the command that serves it send each other, as MessagePack.
import type { Update } from '../engine/feed';
import { isPlain } from '../engine/patch';
import type { Progress } from '../engine/snapshot';
import { EMPTY_CATALOG, type Catalog } from '../model/checkpoint';

export interface Served {
  /** As the user gave them to the command. */
  readonly paths: readonly string[];
  readonly catalog: Catalog;
  readonly complete: boolean;
  readonly progress: Progress | null;
  readonly unfetchedBytes: number;
}

export const NOTHING_SERVED: Served = {
  paths: [],
  catalog: EMPTY_CATALOG,
  complete: false,
  progress: null,
  unfetchedBytes: 0,
};

export type Question =
  | {
      readonly ask: 'news';
      /** The page's name for itself, and how many answers it has had. */
      readonly page: string;
      readonly answers: number;
      readonly wantsScan: boolean;
    }
  /** A served tensor stands in the chains as `{ served: id }`, also within a derived one. */
  | { readonly ask: 'measure'; readonly chains: readonly (readonly unknown[])[] };

export interface ServedFile {
  readonly id: string;
  readonly size: number;
  /** Relative to the page. */
  readonly address: string;
}

export interface News {
  /** The command does not know what the page has, and begins from `NOTHING_SERVED`. */
  readonly isFresh: boolean;
  /** An origin stands in them as `{ servedFile: its place in files }`. */
  readonly updates: readonly Update[];
  readonly files: readonly ServedFile[];
  readonly hasMore: boolean;
}

/** A copy in which each object that `replace` gives something for is replaced by that. */
export function replacing(
  value: unknown,
  replace: (object: Readonly<Record<string, unknown>>) => unknown,
): unknown {
  if (typeof value !== 'object') return value;
  if (Array.isArray(value)) return value.map((item) => replacing(item, replace));
  if (!isPlain(value)) return value;
  const other = replace(value);
  if (other !== undefined) return other;
  const copy = { ...value };
  for (const name in copy) copy[name] = replacing(copy[name], replace);
  return copy;
}
