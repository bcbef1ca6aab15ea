import { ofKind, type Change } from '../../../compare/change';
import { sameShape } from '../../../model/tensor';
import type { RenameRule } from '../../../model/track';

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

/** The shortest rule that pairs the first missing key with an unexpected one of its shape. */
export function suggestedRule(changes: readonly Change[]): RenameRule | undefined {
  const missing = ofKind(changes, 'removed')[0]?.before;
  if (!missing) return undefined;
  return ofKind(changes, 'added')
    .filter(({ after }) => sameShape(after!.shape, missing.shape))
    .slice(0, 200)
    .map(({ name }) => ruleBetween(missing.name, name))
    .sort((a, b) => a.from.length + a.to.length - (b.from.length + b.to.length))[0];
}
