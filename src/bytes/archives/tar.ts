import { ScopeError } from '../../model/errors';
import { checkLimit } from '../../model/limits';
import type { Span } from '../../model/origin';
import { Cursor } from '../cursor';
import type { ByteSource } from '../source';
import { hasMagic } from '../view';
import { BLOCK_BYTES, field, numberIn } from './tar-fields';
import { gnuSparseMap, paxSparseMap, withHoles } from './tar-sparse';

export interface Tar {
  /** The bytes of each file by its name: fewer than its header says where the archive is cut. */
  readonly files: ReadonlyMap<string, readonly Span[]>;
  /** How many bytes it lacks, at the least. */
  readonly missingBytes: number;
}

function isSound(header: Uint8Array): boolean {
  const sum = header.reduce((total, byte, at) => total + (at >= 148 && at < 156 ? 32 : byte), 0);
  return sum === parseInt(field(header, 148, 8), 8);
}

function nameIn(header: Uint8Array): string {
  const prefix = hasMagic(header, 'ustar\0', 257) ? field(header, 345, 155) : '';
  return (prefix && `${prefix}/`) + field(header, 0, 100);
}

/** The records of a pax header, in order: a key may repeat. */
const recordsIn = (text: string): [string, string][] =>
  [...text.matchAll(/^\d+ ([\w.]+)=(.*)$/gm)].map(([, key = '', value = '']) => [key, value]);

/** Its regular files. A hard link is one more name for an earlier file, and a symbolic link is left out. */
export async function readTar(
  source: ByteSource,
  context: { signal: AbortSignal; progress: (doneBytes: number) => Promise<void> },
): Promise<Tar> {
  const { signal, progress } = context;
  const files = new Map<string, readonly Span[]>();
  const listed = (missingBytes: number): Tar => ({ files, missingBytes });
  // A long name, a large size or a map of holes comes in a record of its own, ahead of its file.
  let records: [string, string][] = [];
  let [position, holeBytes] = [0, 0];
  while (position + BLOCK_BYTES <= source.size) {
    await progress(position);
    const header = await source.read(position, BLOCK_BYTES, signal);
    if (header.every((byte) => byte === 0)) return listed(0);
    const type = field(header, 156, 1);
    const isRecord = ['x', 'L', 'K'].includes(type);
    const next = new Map(isRecord ? [] : records);
    const size = Number(next.get('size') ?? numberIn(header, 124));
    if (!isSound(header) || !Number.isSafeInteger(size) || size < 0)
      throw new ScopeError('malformed', `Its tar header at byte ${position} is damaged.`);
    const cursor = new Cursor(source, context, position + BLOCK_BYTES);
    const gnuMap = type === 'S' ? await gnuSparseMap(header, cursor) : undefined;
    const end = cursor.position + size;
    position = Math.ceil(end / BLOCK_BYTES) * BLOCK_BYTES;
    const rest = (): Span => ({
      origin: source.origin,
      offset: cursor.position,
      length: Math.max(Math.min(end, source.size) - cursor.position, 0),
    });
    if (isRecord) {
      const text = field(await cursor.read(rest().length), 0, size);
      if (type === 'x') records = recordsIn(text);
      else records.push([type === 'L' ? 'path' : 'linkpath', text]);
      continue;
    }
    const name = next.get('GNU.sparse.name') ?? next.get('path') ?? nameIn(header);
    const linked = type === '1' && files.get(next.get('linkpath') ?? field(header, 157, 100));
    if (linked) files.set(name, linked);
    else if (['', '0', '7', 'S'].includes(type)) {
      const map = gnuMap ?? (await paxSparseMap(records, cursor));
      if (map) checkLimit('decompressedBytes', (holeBytes += Math.max(map.size - size, 0)));
      files.set(name, map ? withHoles(map, rest()) : [rest()]);
    }
    checkLimit('files', files.size);
    records = [];
  }
  return listed(position + BLOCK_BYTES - source.size);
}
