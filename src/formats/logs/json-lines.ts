import type { ByteSource } from '../../bytes/source';
import type { OpenContext } from '../format';
import { numberIn } from '../progress';
import { countsProgress } from './columns';
import { stretchesOf } from './lines';
import type { Log } from './log';
import { Rows, type Field } from './rows';

const DEEPEST_FIELD = 4;

/** Python writes these bare, which is no JSON. */
export const withNonFiniteQuoted = (json: string): string =>
  json.replace(/(?<=[:[,] ?)(NaN|-?Infinity)(?=\s*[,}\]])/g, '"$1"');

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** The keys of nested objects are joined by `/`. */
export function fieldsOf(entry: Record<string, unknown>): [keys: string[], fields: Field[]] {
  const [keys, fields]: [string[], Field[]] = [[], []];
  function gather(object: Record<string, unknown>, prefix: string, depth: number): void {
    for (const key in object) {
      const held = object[key];
      // `get_last_lr()` gives a list of one.
      const value: unknown = Array.isArray(held) && held.length === 1 ? held[0] : held;
      if (isObject(value) && depth < DEEPEST_FIELD) gather(value, `${prefix}${key}/`, depth + 1);
      if (typeof value !== 'number' && typeof value !== 'string') continue;
      keys.push(prefix + key);
      fields.push(typeof value === 'number' ? value : toField(value));
    }
  }
  gather(entry, '', 1);
  return [keys, fields];
}

function toField(text: string): Field {
  const number = numberIn(text);
  return number === undefined ? text : Number(number);
}

/** A restart may have appended its first record to the half of one. */
function entryIn(line: string): Record<string, unknown> | undefined {
  const text = line.trim();
  if (!text.endsWith('}')) return undefined;
  for (const start of new Set([text.indexOf('{'), text.lastIndexOf('{')])) {
    try {
      const json = text.slice(start);
      const entry: unknown = JSON.parse(/NaN|Inf/.test(json) ? withNonFiniteQuoted(json) : json);
      if (isObject(entry)) return entry;
    } catch {
      // A damaged record leaves the others whole.
    }
  }
  return undefined;
}

export function beginsJsonLines(head: string): boolean {
  return head.split(/[\r\n]/).some((line) => {
    const entry = /^\uFEFF?\{/.test(line) ? entryIn(line) : undefined;
    return entry && countsProgress(fieldsOf(entry)[0]);
  });
}

export async function readJsonLines(source: ByteSource, context: OpenContext): Promise<Log> {
  const rows = new Rows();
  for await (const stretch of stretchesOf(source, context)) {
    for (const line of stretch.split(/[\r\n]/)) {
      const entry = entryIn(line);
      if (entry) rows.add(...fieldsOf(entry));
    }
  }
  return { source: 'log', curves: rows.finish() };
}
