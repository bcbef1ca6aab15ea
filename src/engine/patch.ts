// The difference between two versions of plain data. Applying it keeps every part that did not
// change, so that whatever was worked out for such a part stays valid, and only what is new travels.
import { isOrigin } from '../model/origin';
import { CompactTensor } from './packing/tensors';

/** A run of the earlier items, or one item that is new or made from an earlier one. */
type Item = { from: number; count: number } | { base?: number; patch: Patch };

export type Patch =
  | { readonly set: unknown }
  | { readonly fields: readonly (readonly [name: string, patch: Patch])[] }
  | { readonly items: readonly Item[] }
  | { readonly keep: number; readonly append: Float64Array };

type Fields = Readonly<Record<string, unknown>>;

export const isPlain = (value: unknown): value is Fields =>
  typeof value === 'object' &&
  value !== null &&
  (Object.getPrototypeOf(value) === Object.prototype || value instanceof CompactTensor);

const keyOf = (item: unknown): unknown =>
  isPlain(item) ? (item.id ?? item.name ?? item.path ?? item.file) : undefined;

function commonLength(before: ArrayLike<unknown>, after: ArrayLike<unknown>): number {
  const most = Math.min(before.length, after.length);
  let length = 0;
  while (length < most && Object.is(before[length], after[length])) length++;
  return length;
}

function itemsPatch(before: readonly unknown[], after: readonly unknown[]): Patch | undefined {
  let places: Map<unknown, number> | undefined;
  function baseOf(item: unknown, at: number): number | undefined {
    const key = keyOf(item);
    const inPlace = at < before.length ? at : undefined;
    if (key === undefined || key === keyOf(before[at])) return inPlace;
    places ??= new Map(before.map((earlier, place) => [keyOf(earlier), place]));
    // A run that was renamed is still worth patching. Another id is another thing.
    return places.get(key) ?? (isPlain(item) && 'id' in item ? undefined : inPlace);
  }
  const kept = commonLength(before, after);
  const items: Item[] = kept > 0 ? [{ from: 0, count: kept }] : [];
  for (let at = kept; at < after.length; at++) {
    const base = baseOf(after[at], at);
    const patch = base === undefined ? { set: after[at] } : patchBetween(before[base], after[at]);
    const last = items.at(-1);
    if (patch) items.push({ base, patch });
    else if (last && 'from' in last && last.from + last.count === base) last.count++;
    else items.push({ from: base!, count: 1 });
  }
  const [first = { from: 0, count: 0 }] = items;
  const isSame = items.length <= 1 && 'from' in first && first.count === before.length;
  return isSame ? undefined : { items };
}

function fieldsPatch(before: Fields, after: Fields): Patch | undefined {
  const fields: [string, Patch][] = [];
  for (const name in after) {
    const patch = patchBetween(before[name], after[name]);
    if (patch) fields.push([name, patch]);
  }
  for (const name in before)
    if (!(name in after) && before[name] !== undefined) fields.push([name, { set: undefined }]);
  if (fields.length === 0) return undefined;
  // An origin is translated on its way to another machine, so it travels whole.
  return isOrigin(before) || isOrigin(after) ? { set: after } : { fields };
}

/** Undefined where the two are equal. */
export function patchBetween(before: unknown, after: unknown): Patch | undefined {
  if (Object.is(before, after)) return undefined;
  if (Array.isArray(before) && Array.isArray(after)) return itemsPatch(before, after);
  if (isPlain(before) && isPlain(after)) return fieldsPatch(before, after);
  if (before instanceof Map && after instanceof Map)
    return itemsPatch([...before], [...after]) && { set: after };
  if (before instanceof Float64Array && after instanceof Float64Array) {
    const keep = commonLength(before, after);
    const isSame = keep === before.length && keep === after.length;
    return isSame ? undefined : { keep, append: after.slice(keep) };
  }
  return { set: after };
}

export function patched<Value>(before: Value, patch: Patch | undefined): Value {
  if (!patch) return before;
  if ('set' in patch) return patch.set as Value;
  if ('fields' in patch) {
    const fields = before as Fields;
    const changed = patch.fields.map(([name, own]) => [name, patched(fields[name], own)] as const);
    return { ...fields, ...Object.fromEntries(changed) } as Value;
  }
  if ('items' in patch) {
    const items = before as readonly unknown[];
    return patch.items.flatMap((item) =>
      'from' in item
        ? items.slice(item.from, item.from + item.count)
        : [patched(items[item.base ?? -1], item.patch)],
    ) as Value;
  }
  const values = new Float64Array(patch.keep + patch.append.length);
  values.set((before as Float64Array).subarray(0, patch.keep));
  values.set(patch.append, patch.keep);
  return values as Value;
}

/** Equal to `after`, and made of the parts of `before` wherever those are equal. */
export const reusing = <Value>(before: Value, after: Value): Value =>
  patched(before, patchBetween(before, after));
