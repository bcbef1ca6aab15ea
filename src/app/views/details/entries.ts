import { isDetailList, isDetailMap, type Detail } from '../../../model/detail';

export type Entry = readonly [key: string, value: Detail];

const SHORT_LIST = 8;
export const MAX_MATCHES = 300;

const isBranch = (detail: Detail): boolean => isDetailMap(detail) || isDetailList(detail);

/** A value on one line; undefined for one that needs unfolding. */
export function inlineText(detail: Detail): string | undefined {
  if (isDetailMap(detail)) return detail.size === 0 ? '{}' : undefined;
  if (!isDetailList(detail)) return detail === '' ? '""' : String(detail);
  if (detail.length > SHORT_LIST || detail.some(isBranch)) return undefined;
  return `[${detail.map((item) => (typeof item === 'string' ? JSON.stringify(item) : inlineText(item))).join(', ')}]`;
}

export function entriesOf(detail: Detail): Entry[] {
  if (isDetailMap(detail)) return [...detail];
  return isDetailList(detail) ? detail.map((item, index) => [String(index), item]) : [];
}

export const sizeOf = (detail: Detail): number =>
  isDetailMap(detail) ? detail.size : isDetailList(detail) ? detail.length : 0;

/** The values whose path or text matches, each under its whole path. */
export function findEntries(root: Detail, matches: (text: string) => boolean): Entry[] {
  const found: Entry[] = [];
  function visit(detail: Detail, path: string): void {
    for (const [key, value] of entriesOf(detail)) {
      if (found.length === MAX_MATCHES) return;
      const text = inlineText(value);
      if (matches(`${path}${key} ${text ?? ''}`)) found.push([path + key, value]);
      else if (text === undefined) visit(value, `${path}${key}/`);
    }
  }
  visit(root, '');
  return found;
}
