import type { ByteSource } from '../../bytes/source';
import { ScopeError } from '../../model/errors';
import { checkLimit } from '../../model/limits';
import type { OpenContext } from '../format';
import { numberIn } from '../progress';
import { countsProgress } from './columns';
import { stretchesOf } from './lines';
import { logOfColumns } from './json-columns';
import type { Log } from './log';
import { Rows, type Field } from './rows';

const DEEPEST_FIELD = 4;

/** Python writes these bare, which is no JSON. */
const withNonFiniteQuoted = (json: string): string =>
  json.replace(/(?<=[:[,]\s{0,40})(NaN|-?Infinity)(?=\s*[,}\]])/g, '"$1"');

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** `get_last_lr()` gives a list of one. */
const unlisted = (held: unknown): unknown =>
  Array.isArray(held) && held.length === 1 ? held[0] : held;

/** The keys of nested objects are joined by `/`. */
function fieldsOf(entry: Record<string, unknown>): [keys: string[], fields: Field[]] {
  const [keys, fields]: [string[], Field[]] = [[], []];
  function gather(object: Record<string, unknown>, prefix: string, depth: number): void {
    for (const key in object) {
      const held = object[key];
      const value = unlisted(held);
      if (isObject(value) && depth < DEEPEST_FIELD) gather(value, `${prefix}${key}/`, depth + 1);
      const field = toField(value);
      if (field === undefined) continue;
      keys.push(prefix + key);
      fields.push(field);
    }
  }
  gather(entry, '', 1);
  return [keys, fields];
}

function toField(value: unknown): Field {
  if (typeof value !== 'string') return typeof value === 'number' ? value : undefined;
  const number = numberIn(value);
  return number === undefined ? value : Number(number);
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
  let isCut = false;
  for await (const stretch of stretchesOf(source, context)) {
    for (const line of stretch.split(/[\r\n]/)) {
      const entry = entryIn(line);
      if (!entry && !line.startsWith('{"')) continue;
      if (isCut) rows.skip();
      isCut = !entry;
      if (entry) rows.add(...fieldsOf(entry));
    }
  }
  return rows.finish();
}

/** `json.dump` of a list of rows. Any list of records may count steps, so its first must hold a loss too. */
export function beginsJsonRows(head: string): boolean {
  const first = /^\uFEFF?\s*\[\s*(\{[^{}]*\})/.exec(head)?.[1];
  const keys = Object.keys((first && entryIn(first)) || {});
  return countsProgress(keys) && keys.some((key) => /loss/i.test(key));
}

async function documentIn(source: ByteSource, signal: AbortSignal): Promise<unknown> {
  checkLimit('headerBytes', source.size);
  const text = new TextDecoder().decode(await source.read(0, source.size, signal));
  try {
    return JSON.parse(withNonFiniteQuoted(text));
  } catch {
    throw new ScopeError('malformed', 'It is a log whose JSON is cut or damaged.');
  }
}

export const readJsonColumns = async (
  source: ByteSource,
  { signal }: OpenContext,
): Promise<Log | undefined> =>
  logOfColumns(await documentIn(source, signal), (cell) => toField(unlisted(cell)));

/** Of a JSON document that is a list of rows, or holds one under `key`. */
export async function readJsonRows(
  source: ByteSource,
  signal: AbortSignal,
  key?: string,
): Promise<Log> {
  const document = await documentIn(source, signal);
  const entries = key && isObject(document) ? document[key] : document;
  const rows = new Rows();
  for (const entry of Array.isArray(entries) ? entries : [])
    if (isObject(entry)) rows.add(...fieldsOf(entry));
  return rows.finish();
}
