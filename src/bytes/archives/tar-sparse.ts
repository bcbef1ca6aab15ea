// A sparse member stores its runs of data end to end, with a map of where each belongs.
import { ScopeError } from '../../model/errors';
import { checkLimit } from '../../model/limits';
import type { Span } from '../../model/origin';
import type { Cursor } from '../cursor';
import { textOf } from '../view';
import { zerosSpan } from '../zeros';
import { BLOCK_BYTES, numberIn } from './tar-fields';

interface SparseMap {
  /** With its holes. */
  readonly size: number;
  /** The offset and the length of each run, by turns. */
  readonly runs: readonly number[];
}

/** GNU's own form: in the header, and in as many further blocks as it takes. */
export async function gnuSparseMap(header: Uint8Array, cursor: Cursor): Promise<SparseMap> {
  const runs: number[] = [];
  for (let [block, at, end] = [header, 386, 482]; ;) {
    for (; at < end && block[at] !== 0; at += 24)
      runs.push(numberIn(block, at), numberIn(block, at + 12));
    checkLimit('files', runs.length / 2);
    if (block[end] === 0) return { size: numberIn(header, 483), runs };
    [block, at, end] = [await cursor.read(BLOCK_BYTES), 0, 504];
  }
}

/** Versions 0.0 and 0.1 have it in the records, and 1.0 before the data, which the cursor then passes. */
export async function paxSparseMap(
  records: readonly [string, string][],
  cursor: Cursor,
): Promise<SparseMap | undefined> {
  const valuesOf = (key: RegExp): number[] =>
    records.flatMap(([name, value]) => (key.test(name) ? value.split(',').map(Number) : []));
  const [size] = valuesOf(/^GNU\.sparse\.(real)?size$/);
  if (size === undefined) return undefined;
  const runs = valuesOf(/^GNU\.sparse\.(map|offset|numbytes)$/);
  if (valuesOf(/^GNU\.sparse\.major$/)[0] === 1) {
    const next = async (): Promise<number> => Number(textOf(await cursor.line()));
    const count = await next();
    checkLimit('files', count);
    while (runs.length < count * 2) runs.push(await next());
    cursor.position = Math.ceil(cursor.position / BLOCK_BYTES) * BLOCK_BYTES;
  }
  checkLimit('files', runs.length / 2);
  return { size, runs };
}

/** Where the archive is cut, the file ends with the last byte that is there. */
export function withHoles({ size, runs }: SparseMap, stored: Span): Span[] {
  const spans: Span[] = [];
  let [filled, used] = [0, 0];
  for (let at = 0; at <= runs.length; at += 2) {
    const [start = size, wanted = 0] = runs.slice(at, at + 2);
    const isInOrder = start >= filled && wanted >= 0 && start + wanted <= size;
    if (!isInOrder || ![start, wanted].every(Number.isSafeInteger))
      throw new ScopeError('malformed', 'The map of a sparse file in this tar is damaged.');
    const length = Math.min(wanted, stored.length - used);
    if (start > filled) spans.push(zerosSpan(start - filled));
    if (length > 0) spans.push({ ...stored, offset: stored.offset + used, length });
    if (length < wanted) break;
    [filled, used] = [start + length, used + length];
  }
  return spans;
}
