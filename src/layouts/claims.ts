// What layouts share in claiming and opening files.
import { mapConcurrently } from '../bytes/concurrently';
import { groupBy } from '../formats/paths';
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

/** The words for a file that gave no part. */
export const absenceOf = (path: string, context: LayoutContext): string =>
  context.source(path) ? 'could not be opened' : 'is missing';
