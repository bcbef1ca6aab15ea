// A derived tensor's id holds those of its inputs, each in parentheses. Ids differ from one opening to
// the next, so a summary stores the key of such a measurement with tensors' numbers in their place.

export type StoredKey = (string | number)[];

function partsOf(id: string, numbers: ReadonlyMap<string, number>): StoredKey {
  const number = numbers.get(id);
  if (number !== undefined) return [number];
  const parts: StoredKey = [];
  let [done, depth] = [0, 0];
  for (const { 0: mark, index } of id.matchAll(/[()]/g)) {
    depth += mark === '(' ? 1 : -1;
    if (mark === '(' && depth === 1) parts.push(id.slice(done, (done = index + 1)));
    if (mark === ')' && depth === 0)
      parts.push(...partsOf(id.slice(done, (done = index)), numbers));
  }
  return [...parts, id.slice(done)];
}

/** For an id or a `pairKey`. Undefined where a side is made of none of these tensors. */
export function storedKeyOf(
  key: string,
  numbers: ReadonlyMap<string, number>,
): StoredKey | undefined {
  const sides = key.split('>').map((id) => partsOf(id, numbers));
  const isKnown = sides.every((parts) => parts.some((part) => typeof part === 'number'));
  return isKnown ? sides.flatMap((parts, at) => (at === 0 ? parts : ['>', ...parts])) : undefined;
}

export const restoredKeyOf = (key: StoredKey, ids: readonly string[]): string =>
  key.map((part) => (typeof part === 'number' ? ids[part] : part)).join('');
