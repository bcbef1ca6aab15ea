// What a pickle holds that may be values and is not listed as a tensor.
import { blobOrigin } from '../../bytes/blob';
import { joinedOrigin } from '../../bytes/joined';
import { isDict, PyObject, type Py } from '../../encodings/pickle-values';
import type { Unread } from '../../model/checkpoint';
import { checkLimit } from '../../model/limits';
import type { Span } from '../../model/origin';
import { plural } from '../../model/wording';
import { roleOf } from '../roles';
import type { Storages } from './describe';
import {
  byteCountOf,
  pickledTensorOf,
  spanOf,
  storageOf,
  type PickledTensor,
} from './pickled-tensors';

/** A value that the walk did not list. */
export interface Passed {
  readonly name: string;
  readonly value: Py;
  /** Of a module, and not in its `state_dict()`. Only the tensors within it matter. */
  readonly isAttribute?: boolean;
}

/** Fewer bytes or numbers than this are a hash or a setting. */
const FEWEST = 64;
const MOST_AXES = 6;
const MOST_NAMED = 1000;

/** How many numbers a list of lists has, by its first row; 0 unless that has a fraction. */
function fractionsIn(list: readonly Py[], depth = 1): number {
  const [first] = list;
  if (Array.isArray(first))
    return depth < MOST_AXES ? list.length * fractionsIn(first, depth + 1) : 0;
  const isNumbers = typeof first === 'number' && list.every((item) => typeof item === 'number');
  return isNumbers && !list.every(Number.isInteger) ? list.length : 0;
}

export const mayHoldValues = (value: Py): boolean =>
  (Array.isArray(value) ? fractionsIn(value) : (byteCountOf(value) ?? 0)) > FEWEST;

function childrenOf(value: Py): readonly Py[] {
  if (Array.isArray(value)) return value;
  if (isDict(value)) return [...value.values()];
  if (!(value instanceof PyObject)) return [];
  return [...(value.args ?? []), value.state, value.entries ?? null, value.items ?? null];
}

/** The storages that a value reaches. Whatever is in `seen` is passed over, so all searches together are linear. */
function storagesWithin(value: Py, name: string, seen: Set<unknown>): (string | Span)[] {
  const found: (string | Span)[] = [];
  const waiting = [value];
  for (let next = waiting.pop(); next !== undefined; next = waiting.pop()) {
    if (typeof next !== 'object' || seen.has(next)) continue;
    seen.add(next);
    const storage =
      next instanceof PyObject
        ? (storageOf(next)?.key ?? pickledTensorOf(next, name)?.storage)
        : undefined;
    if (storage === undefined) for (const child of childrenOf(next)) waiting.push(child);
    else if (!seen.has(storage)) {
      seen.add(storage);
      found.push(storage);
    }
  }
  return found;
}

export async function unreadAmong(
  passed: readonly Passed[],
  listed: readonly PickledTensor[],
  storages: Storages,
): Promise<Unread[]> {
  const seen = new Set<unknown>(passed.length > 0 ? listed.map(({ storage }) => storage) : []);
  const unread: Unread[] = [];
  let copied = 0;
  for (const { name, value, isAttribute } of passed) {
    // A generator's state is bytes by nature.
    if (roleOf(name) === 'state') continue;
    if (unread.length === MOST_NAMED) return [...unread, { name: '…', what: 'more of the like' }];
    if (isAttribute) {
      const held = storagesWithin(value, name, seen);
      const spans: Span[] = [];
      for (const storage of held) {
        const span = typeof storage === 'string' ? await storages.locate(storage) : storage;
        if (span) spans.push(span);
      }
      const what = `${plural(held.length, 'tensor')} that state_dict() leaves out`;
      if (held.length > 0) unread.push({ name, what, origin: joinedOrigin(spans) });
    } else if (Array.isArray(value)) {
      const numbers = Float64Array.from((value as unknown[]).flat(MOST_AXES), (item) =>
        typeof item === 'number' ? item : NaN,
      );
      const what = `a list of ${plural(numbers.length, 'number')}`;
      unread.push({ name, what, origin: blobOrigin(new Blob([numbers])) });
    } else {
      checkLimit(
        'decompressedBytes',
        (copied += value instanceof PyObject ? (byteCountOf(value) ?? 0) : 0),
      );
      const span = spanOf(value);
      unread.push(
        span
          ? {
              name,
              what: `${plural(span.length, 'byte')} of no known type`,
              origin: joinedOrigin([span]),
            }
          : { name, what: 'an object that is stored outside the pickle' },
      );
    }
  }
  return unread;
}
