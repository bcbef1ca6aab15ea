import type { ByteSource } from '../../bytes/source';
import { ScopeError } from '../../model/errors';
import { checkLimit } from '../../model/limits';
import type { OpenContext } from '../format';
import { numberIn } from '../progress';
import { countsProgress } from './columns';
import { stretchesOf } from './lines';
import type { Curve, Log } from './log';
import { Rows, type Field } from './rows';

const DEEPEST_FIELD = 4;

/** Python writes these bare, which is no JSON. */
const withNonFiniteQuoted = (json: string): string =>
  json.replace(/(?<=[:[,] ?)(NaN|-?Infinity)(?=\s*[,}\]])/g, '"$1"');

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** The keys of nested objects are joined by `/`. */
function fieldsOf(entry: Record<string, unknown>): [keys: string[], fields: Field[]] {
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
  const text = line
    .trim()
    .replace(/,$/, '')
    .replace(/,\s?\}$/, '}');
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

/** `json.dump` of a list of rows. Any list of records may count steps, so its first must hold a loss too. */
export function beginsJsonRows(head: string): boolean {
  const first = /^\uFEFF?\s*\[\s*(\{[^{}]*\})/.exec(head)?.[1];
  const keys = Object.keys((first && entryIn(first)) || {});
  return countsProgress(keys) && keys.some((key) => /loss/i.test(key));
}

/** Of a JSON document that is a list of rows, or holds one under `key`. */
export async function curvesInJson(
  source: ByteSource,
  signal: AbortSignal,
  key?: string,
): Promise<Curve[]> {
  checkLimit('headerBytes', source.size);
  const text = new TextDecoder().decode(await source.read(0, source.size, signal));
  let document: unknown;
  try {
    document = JSON.parse(withNonFiniteQuoted(text));
  } catch {
    throw new ScopeError('malformed', 'It is a log whose JSON is cut or damaged.');
  }
  const entries = key && isObject(document) ? document[key] : document;
  const rows = new Rows();
  for (const entry of Array.isArray(entries) ? entries : [])
    if (isObject(entry)) rows.add(...fieldsOf(entry));
  return rows.finish();
}
