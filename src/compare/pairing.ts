import type { RenameRule } from '../model/track';
import type { Model } from './conversion';
import { counterpartsOf } from './counterparts';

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

/** For names of either side: a rule leaves alone those that already read as it would make them. */
export function renamedOnce(name: string, renames: readonly RenameRule[]): string {
  return renames.reduce((text, rule) => {
    const { from, to } = rule;
    const isDone = from === '' ? text.startsWith(to) : to.includes(from) && text.includes(to);
    return isDone ? text : renamed(text, [rule]);
  }, name);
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

/**
 * For each tensor of `after`, the place of its partner in `before`, or −1. Given the two `models`,
 * what names leave over is paired by its place in the architecture.
 */
export function partnersOf(
  before: readonly { readonly name: string }[],
  after: readonly { readonly name: string }[],
  renames: readonly RenameRule[],
  models?: readonly [Model, Model],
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
  if (renames.length > 0) {
    // A rule works from either side, so that it outlasts a swap of the two.
    const ruled = (name: string): string => bareName(renamed(name, renames));
    pairBy(ruled, bareName);
    pairBy(bareName, ruled);
    pairBy((name) => bareName(renamedOnce(name, renames)));
  }
  if (models && unpairedBefore.size > 0 && unpairedAfter.size > 0) {
    const counterparts = counterpartsOf(...models);
    pairBy((name) => counterparts.get(name) ?? name, String);
  }
  return partners;
}
