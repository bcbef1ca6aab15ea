// Tables of metrics, as loggers write them and as spreadsheets save them again.
import { dsvFormat } from 'd3';
import type { ByteSource } from '../../bytes/source';
import type { OpenContext } from '../format';
import { stemOf } from '../paths';
import { countsProgress, stepKeyAmong } from './columns';
import { stretchesOf } from './lines';
import { unreadableLog, type Log } from './log';
import { Rows, type Field } from './rows';

type DecimalMark = '.' | ',';

const DELIMITERS = [',', ';', '\t', '|'];
const PLAIN = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
/** Reads as a thousand times more under one decimal mark than under the other. */
const AMBIGUOUS = /^[-+]?[1-9]\d{0,2}[.,]\d{3}$/;
const GROUPED = {
  '.': /^[-+]?\d{1,3}([,'’\s]\d{3})+(\.|$)/,
  ',': /^[-+]?\d{1,3}([.'’\s]\d{3})+(,|$)/,
};
const LOOKED_AT_ROWS = 200;
const TRUSTED_DIGITS = 8;

const trimmed = (cells: readonly string[]): string[] => cells.map((cell) => cell.trim());

const isHeader = (cells: readonly string[]): boolean =>
  cells.filter(Boolean).length > 1 && countsProgress(cells);

/** That of the first header. A title may stand above it. */
export function delimiterOf(head: string): string | undefined {
  for (const line of head.replace(/^\uFEFF/, '').split(/[\r\n]+/, 30)) {
    const found = DELIMITERS.find((mark) => isHeader(dsvFormat(mark).parseRows(line)[0] ?? []));
    if (found) return found;
  }
  return undefined;
}

function decimalMarkOf(rows: readonly string[][], delimiter: string): DecimalMark {
  const cells = trimmed(rows.flat()).filter((cell) =>
    /^[-+−]?[\d.,]*\d(e[-+]?\d+)?%?$/i.test(cell),
  );
  const votes = { '.': 0, ',': 0 };
  for (const cell of cells) {
    const marks = cell.replace(/[^.,]/g, '');
    const last = marks.at(-1) as DecimalMark | undefined;
    if (last && marks.indexOf(last) === marks.length - 1 && !AMBIGUOUS.test(cell)) votes[last]++;
  }
  if (votes['.'] + votes[','] > 0) return votes[','] > votes['.'] ? ',' : '.';
  const doubtful = cells.find((cell) => cell.includes(','));
  if (!doubtful) return '.';
  if (delimiter === ';') return ',';
  throw unreadableLog(
    `The comma in “${doubtful}” may mark decimals or thousands. Save it with decimal points.`,
  );
}

function fieldOf(cell: string, mark: DecimalMark): Field {
  if (mark === '.' && PLAIN.test(cell)) return Number(cell);
  let text = cell.trim().replace('−', '-');
  if (text === '') return undefined;
  if (/^[-+]?nan$/i.test(text)) return NaN;
  if (/^[-+]?inf(inity)?$/i.test(text)) return text.startsWith('-') ? -Infinity : Infinity;
  // What `str` makes of a PyTorch scalar, or of a list of one learning rate.
  text = /^(?:tensor\(([^,)]+).*\)|\[([^,]+)\])$/.exec(text)?.slice(1).find(Boolean) ?? text;
  const divisor = text.endsWith('%') ? 100 : 1;
  text = text.replace(/\s?%$/, '');
  if (GROUPED[mark].test(text) && !/^[-+]?0/.test(text))
    text = text.replace(mark === '.' ? /[,'’\s]/g : /[.'’\s]/g, '');
  if (mark === ',') text = text.replace(',', '.');
  return PLAIN.test(text) ? Number(text) / divisor : cell.trim();
}

/** A last line without its break is whole if its last cell is written like those above it. */
function looksWhole(cells: readonly string[], above: readonly string[][], width: number): boolean {
  if (cells.length < width) return false;
  const last = cells.at(-1)!;
  const others = above.map((row) => row[cells.length - 1] ?? '');
  if (last === '') return others.includes('');
  const filled = others.filter((cell) => /\d/.test(cell));
  if (filled.length === 0 || /^[-+]?(nan|inf)$/i.test(last)) return true;
  if (/e/i.test(filled.at(-1)!)) return /e[-+]?\d\d/i.test(last);
  return last.length >= Math.min(TRUSTED_DIGITS, ...filled.map(({ length }) => length));
}

export async function readCsv(
  source: ByteSource,
  context: OpenContext,
  delimiter: string,
): Promise<Log> {
  const format = dsvFormat(delimiter);
  // TensorBoard exports a curve as `run-NAME-tag-TAG.csv`, under the heading "Value".
  const rows = new Rows(stemOf(context.path).replace(/^run-.*-tag-/, ''));
  let keys: string[] = [];
  let mark: DecimalMark | undefined;
  let recent: string[][] = [];
  for await (const stretch of stretchesOf(source, context)) {
    const lines = format.parseRows(stretch);
    if (!/[\r\n]$/.test(stretch) && !looksWhole(lines[0] ?? [], recent, keys.length)) break;
    mark ??= decimalMarkOf(lines.slice(0, LOOKED_AT_ROWS), delimiter);
    for (const cells of lines) {
      const fields = cells.map((cell) => fieldOf(cell, mark!));
      // A restart may write the header again, with other columns.
      if (fields.every((field) => typeof field !== 'number')) {
        if (isHeader(cells)) keys = trimmed(cells);
      } else if (fields.slice(keys.length).every((field) => field === undefined)) {
        rows.add(keys, fields);
      } else if (keys.length > 0) rows.skip();
    }
    recent = [...recent, ...lines.slice(-LOOKED_AT_ROWS)].slice(-LOOKED_AT_ROWS);
  }
  const log = rows.finish();
  if (log.curves.length === 0)
    throw unreadableLog(
      `No row has numbers under its headings, such as “${stepKeyAmong(keys) ?? keys[0]}”.`,
    );
  return log;
}
