import { maxIndex } from 'd3';
import { ofKind, type Change } from '../../../compare/change';
import { partnersOf, renamedOnce } from '../../../compare/pairing';
import { sameShape } from '../../../model/tensor';
import type { RenameRule } from '../../../model/track';

const MISSING_KEYS_TRIED = 6;

const partsOf = (name: string): string[] => name.split(/(?<=[./])/);

/** The parts in which two names differ, from the first to the last of them. */
function ruleBetween(earlier: string, later: string): RenameRule {
  const [from, to] = [partsOf(earlier), partsOf(later)];
  const trim = (isAlike: () => boolean, cut: (parts: string[]) => unknown): void => {
    while (from.length > 0 && to.length > 0 && isAlike()) [from, to].forEach(cut);
  };
  trim(
    () => from.at(-1) === to.at(-1),
    (parts) => parts.pop(),
  );
  // An empty `from` means the start of the name, so one part stays to say where.
  trim(
    () => from.length > 1 && from[0] === to[0],
    (parts) => parts.shift(),
  );
  return { from: from.join(''), to: to.join('') };
}

const lengthOf = ({ from, to }: RenameRule): number => from.length + to.length;

/** The rule that pairs the most keys beyond the `rules` in force; none where no rule would. */
export function suggestedRule(
  changes: readonly Change[],
  rules: readonly RenameRule[] = [],
): RenameRule | undefined {
  const unexpected = ofKind(changes, 'added');
  const read = (name: string): string => renamedOnce(name, rules);
  const candidates = ofKind(changes, 'removed')
    .slice(0, MISSING_KEYS_TRIED)
    .flatMap(({ before }) =>
      unexpected
        .filter(({ after }) => sameShape(after!.shape, before!.shape))
        .slice(0, 200)
        .map(({ name }) => ruleBetween(read(before!.name), read(name)))
        .sort((a, b) => lengthOf(a) - lengthOf(b))
        .slice(0, 2),
    );
  if (candidates.length === 0) return undefined;
  const earlier = changes.flatMap(({ before }) => before ?? []);
  const later = changes.flatMap(({ after }) => after ?? []);
  const pairedBy = (all: readonly RenameRule[]): number =>
    partnersOf(earlier, later, all).filter((partner) => partner >= 0).length;
  const counts = candidates.map((rule) => pairedBy([...rules, rule]));
  const best = maxIndex(counts);
  return counts[best]! > pairedBy(rules) ? candidates[best] : undefined;
}
