import { LRUCache } from 'lru-cache';
import { useSnapshot } from '../../../state/session';

/** A cache of bounded size for what was read from files. It empties when one of them closes. */
export function boundedCache<Value extends object>(
  maxBytes: number,
  bytesOf: (value: Value) => number,
): LRUCache<string, Value> {
  const cache = new LRUCache<string, Value>({ maxSize: maxBytes, sizeCalculation: bytesOf });
  useSnapshot.subscribe(({ inputs }, before) => {
    if (inputs === before.inputs) return;
    const open = new Set(inputs);
    if (before.inputs.some((input) => !open.has(input))) cache.clear();
  });
  return cache;
}
