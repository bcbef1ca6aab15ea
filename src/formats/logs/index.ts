// Logs of metrics: TensorBoard's event files, CSV and JSON Lines.
import { isRemote } from '../../bytes/buffered';
import type { ByteSource } from '../../bytes/source';
import { hasMagic, textOf } from '../../bytes/view';
import { formatBytes } from '../../model/wording';
import type { OpenContext } from '../format';
import { nameOf } from '../paths';
import { delimiterOf, readCsv } from './csv';
import { readEvents } from './events';
import { beginsJsonColumns } from './json-columns';
import {
  beginsJsonLines,
  beginsJsonRows,
  readJsonColumns,
  readJsonLines,
  readJsonRows,
} from './json-lines';
import { unreadableLog, type Log } from './log';

/** Enough for a header of a thousand columns, or a first line that holds all the settings. */
const HEAD_BYTES = 2 ** 15;
const MOST_FETCHED_BYTES = 32 * 2 ** 20;

type Reader = (source: ByteSource, context: OpenContext) => Promise<Log | undefined>;

function readerOf(head: Uint8Array, name: string): Reader | undefined {
  if (name.includes('tfevents')) return readEvents;
  const isTable = /\.[ct]sv(\.\w+)?$/i.test(name);
  if (isTable && (hasMagic(head, '\xff\xfe') || hasMagic(head, '\xfe\xff')))
    throw unreadableLog('Its text is in UTF-16. Save it as UTF-8 and open it again.');
  const text = textOf(head);
  if (!isTable && beginsJsonRows(text)) return (source, { signal }) => readJsonRows(source, signal);
  // One object by itself is a document, such as a summary of results.
  const isOneDocument = !/\.(jsonl|ndjson)/i.test(name) && !/\}\s*[\r\n]\{/.test(text);
  if (!isTable && !isOneDocument && beginsJsonLines(text)) return readJsonLines;
  if (!isTable && isOneDocument && beginsJsonColumns(text, name)) return readJsonColumns;
  const delimiter = isTable && delimiterOf(text);
  return delimiter ? (source, context) => readCsv(source, context, delimiter) : undefined;
}

/** Gives nothing for a table or a text that counts no steps. */
export async function readLog(source: ByteSource, context: OpenContext): Promise<Log | undefined> {
  const head = await source.read(0, Math.min(source.size, HEAD_BYTES), context.signal);
  const read = readerOf(head, nameOf(context.path));
  if (read && isRemote(source.origin) && source.size > MOST_FETCHED_BYTES)
    throw unreadableLog(
      `A log of over ${formatBytes(MOST_FETCHED_BYTES)} is not fetched. Download it to see its curves.`,
    );
  return read?.(source, context);
}
