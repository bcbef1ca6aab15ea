/** All that a file holds beside its tensors. Maps keep order, and any key stays a key. */
export type Detail = null | boolean | number | bigint | string | readonly Detail[] | DetailMap;

export interface DetailMap extends ReadonlyMap<string, Detail> {}

export const isDetailMap = (detail: Detail | undefined): detail is DetailMap =>
  detail instanceof Map;

export const isDetailList = (detail: Detail | undefined): detail is readonly Detail[] =>
  Array.isArray(detail);

/** What lies at a path of keys, within maps. */
export const fieldAt = (detail: Detail | undefined, ...keys: string[]): Detail | undefined =>
  keys.reduce((inner, key) => (isDetailMap(inner) ? inner.get(key) : undefined), detail);

export function listAt(detail: Detail | undefined, ...keys: string[]): readonly Detail[] {
  const list = fieldAt(detail, ...keys);
  return isDetailList(list) ? list : [];
}

export function textAt(detail: Detail | undefined, ...keys: string[]): string {
  const text = fieldAt(detail, ...keys);
  return typeof text === 'string' ? text : '';
}

/** What lies under these keys and indices. */
export function detailAt(
  detail: Detail | undefined,
  ...path: readonly (string | number)[]
): Detail | undefined {
  return path.reduce<Detail | undefined>((inner, key) => {
    if (isDetailList(inner)) return inner[Number(key)];
    return isDetailMap(inner) ? inner.get(String(key)) : undefined;
  }, detail);
}
