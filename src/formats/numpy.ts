import { mapConcurrently } from '../bytes/concurrently';
import { Cursor } from '../bytes/cursor';

import { hasMagic, textOf } from '../bytes/view';
import type { Zip } from '../bytes/archives/zip';
import { unpickle } from '../encodings/pickle';
import type { Unread } from '../model/checkpoint';
import type { Detail, DetailMap } from '../model/detail';
import { isDType } from '../model/dtypes';
import { ScopeError } from '../model/errors';
import { countOf, denseValues } from '../model/tensor';
import { readAppended } from './appended';
import type { Contents, OpenContext, Opener, TensorDraft } from './format';
import { fortranStrides, itemBytes, numpyType } from './numpy-dtypes';
import { nameOf, stemOf } from './paths';
import { progressFrom } from './progress';
import { checkedShape, cutOff, truncations, unknownType, unreadable } from './stored';
import { storagesAt, unpack } from './torch/draft';

const MEMBERS_AT_ONCE = 8;
const LONGEST_TEXT_BYTES = 2 ** 20;

interface Stored {
  readonly tensors: readonly TensorDraft[];
  readonly details?: DetailMap;
  readonly unread?: readonly Unread[];
  readonly missingBytes?: number;
  /** Where its values end, if that is known and the cursor has not passed them. */
  readonly end?: number;
}

async function readHeader(
  cursor: Cursor,
): Promise<{ descr: string; isFortran: boolean; sizes: number[] }> {
  await cursor.fill(12);
  const start = cursor.take(8);
  if (!hasMagic(start, '\x93NUMPY')) throw new ScopeError('malformed', 'It is not an npy array.');
  const header = textOf(await cursor.read(start[6] === 1 ? cursor.u16() : cursor.u32()));
  const descr = /['"]descr['"]\s*:\s*(?:['"]([^'"]*)|\[)/.exec(header);
  const order = /['"]fortran_order['"]\s*:\s*(True|False)/.exec(header);
  const shape = /['"]shape['"]\s*:\s*\(([\d\sL,]*)\)/.exec(header);
  if (!descr || !order || !shape) throw new ScopeError('malformed', 'Its npy header is damaged.');
  const sizes = (shape[1]?.match(/\d+/g) ?? []).map(Number);
  return { descr: descr[1] ?? 'record', isFortran: order[1] === 'True', sizes };
}

/** `objectKey` stands before the names within a pickled object; without one they stand alone. */
async function readArray(
  cursor: Cursor,
  name: string,
  context: OpenContext,
  objectKey?: string,
): Promise<Stored> {
  const { source } = cursor;
  const { descr, isFortran, sizes } = await readHeader(cursor);
  const shape = checkedShape(sizes, name);
  if (/^\|O\d*$/.test(descr)) {
    const value = await unpickle(cursor);
    const root = objectKey === undefined ? value : new Map([[objectKey, value]]);
    return unpack(root, storagesAt(new Map(), context.signal));
  }
  const offset = cursor.position;
  if (descr.startsWith('<U') && shape.length === 0 && source.size < LONGEST_TEXT_BYTES) {
    const bytes = new Uint8Array(await cursor.read(parseInt(descr.slice(2)) * 4 || 0));
    const points = Array.from(new Uint32Array(bytes.buffer)).filter(
      (point) => point > 0 && point < 0x110000,
    );
    const text = points.map((point) => String.fromCodePoint(point)).join('');
    return { tensors: [], details: new Map([[name, text]]) };
  }
  const { dtype, bigEndian } = numpyType(descr);
  // A record takes a byte at the least.
  const end = offset + (itemBytes(descr) ?? 1) * countOf(shape);
  const missingBytes = Math.max(end - source.size, 0);
  if (!isDType(dtype)) {
    const values = missingBytes > 0 ? cutOff() : unknownType(descr);
    return { tensors: [{ name, dtype, shape, values }], missingBytes, end };
  }
  const strides = isFortran ? fortranStrides(shape) : undefined;
  const place = { origin: source.origin, offset, strides };
  const values = missingBytes > 0 ? cutOff() : { ...denseValues(dtype, shape, place), bigEndian };
  return { tensors: [{ name, dtype, shape, values }], missingBytes, end };
}

async function contentsOf(
  format: string,
  arrays: readonly Stored[],
  context: OpenContext,
): Promise<Contents> {
  const tensors = arrays.flatMap((array) => array.tensors);
  const details = new Map<string, Detail>(arrays.flatMap((array) => [...(array.details ?? [])]));
  const missingBytes = arrays.reduce((sum, array) => sum + (array.missingBytes ?? 0), 0);
  const problems = truncations(tensors, nameOf(context.path), missingBytes);
  const progress = await progressFrom(details, tensors, context.signal);
  const unread = arrays.flatMap((array) => array.unread ?? []);
  return { format, checkpoints: [{ tensors, details, problems, unread, ...progress }] };
}

export const open: Opener = async (source, context) => {
  const arrays = await readAppended(source, '\x93NUMPY', context.signal, async (start) => {
    const cursor = new Cursor(source, context, start);
    const array = await readArray(cursor, stemOf(context.path), context);
    return { ...array, end: array.end ?? cursor.position };
  });
  return contentsOf('npy', arrays, context);
};

export async function openNpz(zip: Zip, context: OpenContext): Promise<Contents> {
  const entries = [...zip.entries.values()].filter(({ name }) => name.endsWith('.npy'));
  const arrays = await mapConcurrently(entries, MEMBERS_AT_ONCE, async (entry): Promise<Stored> => {
    const name = entry.name.slice(0, -'.npy'.length);
    const member = await zip.member(entry);
    // The members' own positions would be no measure of progress.
    const progress = (): Promise<void> => context.progress(entry.headerOffset);
    return readArray(new Cursor(member, { ...context, progress }), name, context, name).catch(
      (error: unknown) => {
        if (!(error instanceof ScopeError) || !['malformed', 'truncated'].includes(error.kind))
          throw error;
        return {
          tensors: [{ name, dtype: 'unknown', shape: [], values: unreadable(error.message) }],
        };
      },
    );
  });
  return contentsOf('npz', arrays, context);
}
