// What layouts share in claiming and opening files.
import { mapConcurrently } from '../bytes/concurrently';
import { parseJson } from '../encodings/json';
import { groupBy } from '../formats/paths';
import type { Detail } from '../model/detail';
import { checkLimit } from '../model/limits';
import type { Claim, LayoutContext, Part } from './layout';

const PARTS_AT_ONCE = 8;

/** One claim for each path that `ownerOf` gives. */
export const claimsBy = (
  paths: readonly string[],
  ownerOf: (path: string) => string | undefined,
): Claim[] =>
  [...groupBy(paths, ownerOf)].flatMap(([path, files]) =>
    path === undefined ? [] : { path, files },
  );

export const within = (folder: string, name: string): string =>
  folder ? `${folder}/${name}` : name;

/** Those of the files that open. */
export async function openParts(paths: readonly string[], context: LayoutContext): Promise<Part[]> {
  const parts = await mapConcurrently(paths, PARTS_AT_ONCE, (path) => context.open(path));
  return parts.filter((part) => part !== undefined);
}

/** Nothing for a file that is missing. */
export async function readJson(path: string, context: LayoutContext): Promise<Detail | undefined> {
  const source = await context.unpacked(path);
  checkLimit('headerBytes', source?.size ?? 0);
  return source && parseJson(await source.read(0, source.size, context.signal));
}

/** The words for a file that gave no part. */
export const absenceOf = (path: string, context: LayoutContext): string =>
  context.source(path) ? 'could not be opened' : 'is missing';
