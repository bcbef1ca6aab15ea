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

/** What is remembered of more tensors than twice this is worked out again. */
const TENSORS_REMEMBERED = 200_000;

/** For a result that grows with a checkpoint's tensors, which a long run cannot hold for them all. */
export function memoisedLately<Key extends Listing, Result>(
  compute: (key: Key) => Result,
): (key: Key) => Result {
  let [older, latest] = [new WeakMap<Key, Result>(), new WeakMap<Key, Result>()];
  let tensors = 0;
  return (key) => {
    if (latest.has(key)) return latest.get(key)!;
    const result = older.get(key) ?? compute(key);
    if (tensors >= TENSORS_REMEMBERED) [older, latest, tensors] = [latest, new WeakMap(), 0];
    tensors += lengthOf(key);
    latest.set(key, result);
    return result;
  };
}
