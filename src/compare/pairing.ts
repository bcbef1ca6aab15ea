import type { RenameRule } from '../model/track';

/** What `DistributedDataParallel` and `torch.compile` put before the names of what they wrap. */
const MODULE_WRAPPER = /(?<=^|[./])(?:module|_orig_mod)\./g;
const LEADING_KEYS = /^(?:(?:model|state_dict)\/)+/;

const withoutModules = (name: string): string => name.replace(MODULE_WRAPPER, '');
export const bareName = (name: string): string => withoutModules(name).replace(LEADING_KEYS, '');

/** The wrappers that one of two names has and the other lacks; none where more than that differs. */
export function wrappersBetween(a: string, b: string): string[] {
  if (a === b || bareName(a) !== bareName(b)) return [];
  const [first = [], second = []] = [a, b].map((name): string[] => [
    ...(LEADING_KEYS.exec(withoutModules(name)) ?? []),
    ...(name.match(MODULE_WRAPPER) ?? []),
  ]);
  const all = [...new Set([...first, ...second])];
  const unshared = all.filter((wrapper) => first.includes(wrapper) !== second.includes(wrapper));
  return unshared.length > 0 ? unshared : all;
}

/** A rule with nothing to look for puts its text in front. */
function renamed(name: string, renames: readonly RenameRule[]): string {
  return renames.reduce(
    (text, { from, to }) => (from === '' ? to + text : text.replaceAll(from, () => to)),
    name,
  );
}

/** Null for a key that several share: a guess between them could hide a change. */
function placesByKey(
  places: Iterable<number>,
  keyAt: (place: number) => string,
): Map<string, number | null> {
  const found = new Map<string, number | null>();
  for (const place of places) {
    const key = keyAt(place);
    found.set(key, found.has(key) ? null : place);
  }
  return found;
}

/** For each tensor of `after`, the place of its partner in `before`, or −1. */
export function partnersOf(
  before: readonly { readonly name: string }[],
  after: readonly { readonly name: string }[],
  renames: readonly RenameRule[],
): number[] {
  const partners = after.map(({ name }, place) => (before[place]?.name === name ? place : -1));
  if (!partners.includes(-1)) return partners;
  const unpairedBefore = new Set([...before.keys()].filter((place) => partners[place] !== place));
  const unpairedAfter = new Set([...after.keys()].filter((place) => partners[place] === -1));

  function pairBy(earlierKey: (name: string) => string, laterKey = earlierKey): void {
    if (unpairedBefore.size === 0) return;
    const earlier = placesByKey(unpairedBefore, (place) => earlierKey(before[place]!.name));
    const later = placesByKey(unpairedAfter, (place) => laterKey(after[place]!.name));
    for (const [key, place] of later) {
      const partner = earlier.get(key) ?? null;
      if (place === null || partner === null) continue;
      partners[place] = partner;
      unpairedBefore.delete(partner);
      unpairedAfter.delete(place);
    }
  }

  pairBy(String);
  pairBy(withoutModules);
  pairBy(bareName);
  if (renames.length > 0) pairBy((name) => bareName(renamed(name, renames)), bareName);
  return partners;
}
