/** Computes once for each object, and remembers for as long as that object lives. */
export function memoised<Key extends object, Result>(
  compute: (key: Key) => Result,
): (key: Key) => Result {
  const results = new WeakMap<Key, Result>();
  return (key) => {
    let result = results.get(key);
    if (result === undefined) results.set(key, (result = compute(key)));
    return result;
  };
}

type Listing = readonly unknown[] | { readonly tensors: readonly unknown[] };

const lengthOf = (key: Listing): number => ('tensors' in key ? key.tensors : key).length;

const MANY_TENSORS = 20_000;

/** For a result that grows with a checkpoint's tensors: of those with very many, only the latest two are kept. */
export function memoisedLately<Key extends Listing, Result>(
  compute: (key: Key) => Result,
): (key: Key) => Result {
  const usual = memoised(compute);
  let [older, latest] = [new WeakMap<Key, Result>(), new WeakMap<Key, Result>()];
  return (key) => {
    if (lengthOf(key) < MANY_TENSORS) return usual(key);
    if (!latest.has(key))
      [older, latest] = [latest, new WeakMap([[key, older.get(key) ?? compute(key)]])];
    return latest.get(key)!;
  };
}
