// A derived tensor's id holds those of its inputs, as a call holds its arguments. Ids differ from one opening to
// the next, so a summary stores the key of such a measurement with tensors' numbers in their place.

export type StoredKey = (string | number)[];

const MOST_WORDS = 64;

/** An input begins after `(` or `,`, and ends before `,` or `)`. The longest that is known counts. */
function partsOf(id: string, numbers: ReadonlyMap<string, number>): StoredKey {
  const words = id.split(/([(),])/);
  const parts: StoredKey = [];
  for (let at = 0; at < words.length;) {
    let end = Math.min(words.length, at + MOST_WORDS);
    while (end > at + 1 && !numbers.has(words.slice(at, end).join(''))) end--;
    const text = words.slice(at, end).join('');
    parts.push(numbers.get(text) ?? text);
    at = end;
  }
  return parts;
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
