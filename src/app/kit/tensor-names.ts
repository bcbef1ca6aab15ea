import { shownName, type Tensor } from '../../model/tensor';

/**
 * Tests names against what the user typed: every word must occur, in any case, `*` stands for any
 * text, and a word after `-` must not occur. No regular expression is built, so none can hang.
 */
export function matcherOf(query: string): (name: string) => boolean {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const rules = words.map((word) => {
    const isExcluded = word.length > 1 && word.startsWith('-');
    return { isExcluded, parts: word.slice(isExcluded ? 1 : 0).split('*') };
  });
  function occurs(name: string, parts: readonly string[]): boolean {
    let from = 0;
    return parts.every((part) => {
      const at = name.indexOf(part, from);
      from = at + part.length;
      return at >= 0;
    });
  }
  return (name) => {
    const lower = name.toLowerCase();
    return rules.every(({ isExcluded, parts }) => occurs(lower, parts) !== isExcluded);
  };
}

export function tensorsMatching(tensors: readonly Tensor[], query: string): readonly Tensor[] {
  if (query.trim() === '') return tensors;
  const matches = matcherOf(query);
  return tensors.filter(({ name, alias }) =>
    matches(alias === undefined ? name : `${alias} ${name}`),
  );
}

/** What people call a tensor through a run: the name that it last had. */
export function trackName(tensors: readonly (Tensor | undefined)[]): string {
  const latest = tensors.findLast(Boolean);
  return latest ? shownName(latest) : '';
}
