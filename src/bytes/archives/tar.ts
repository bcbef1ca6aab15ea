import { ScopeError } from '../../model/errors';
import { checkLimit } from '../../model/limits';
import type { ByteSource } from '../source';
import { hasMagic, textOf, viewOf } from '../view';

const BLOCK_BYTES = 512;

export interface TarEntry {
  readonly name: string;
  readonly offset: number;
  /** Less than the header says where the archive is cut. */
  readonly length: number;
}

export interface Tar {
  readonly entries: readonly TarEntry[];
  /** How many bytes it lacks, at the least. */
  readonly missingBytes: number;
}

const field = (block: Uint8Array, at: number, length: number): string =>
  textOf(block.subarray(at, at + length)).split('\0', 1)[0] ?? '';

function sizeIn(header: Uint8Array): number {
  // From 8 GiB, GNU tar writes a binary number.
  if (header[124] === 0x80) return Number(viewOf(header).getBigUint64(128));
  return parseInt(field(header, 124, 12).trim() || '0', 8);
}

function isSound(header: Uint8Array): boolean {
  const sum = header.reduce((total, byte, at) => total + (at >= 148 && at < 156 ? 32 : byte), 0);
  return sum === parseInt(field(header, 148, 8), 8);
}

function nameIn(header: Uint8Array): string {
  const prefix = hasMagic(header, 'ustar\0', 257) ? field(header, 345, 155) : '';
  return (prefix && `${prefix}/`) + field(header, 0, 100);
}

/** Its regular files. A hard link is one more name for an earlier file, and a symbolic link is left out. */
export async function readTar(
  source: ByteSource,
  { signal, progress }: { signal: AbortSignal; progress: (doneBytes: number) => Promise<void> },
): Promise<Tar> {
  const entries = new Map<string, TarEntry>();
  // A long name or a large size comes in a record of its own, ahead of its file.
  let next: { name?: string; size?: string } = {};
  let position = 0;
  while (position + BLOCK_BYTES <= source.size) {
    await progress(position);
    const header = await source.read(position, BLOCK_BYTES, signal);
    if (header.every((byte) => byte === 0))
      return { entries: [...entries.values()], missingBytes: 0 };
    const size = Number(next.size ?? sizeIn(header));
    if (!isSound(header) || !Number.isSafeInteger(size) || size < 0)
      throw new ScopeError('malformed', `Its tar header at byte ${position} is damaged.`);
    const type = field(header, 156, 1);
    const offset = position + BLOCK_BYTES;
    const length = Math.min(size, source.size - offset);
    position = offset + Math.ceil(size / BLOCK_BYTES) * BLOCK_BYTES;
    if (type === 'x' || type === 'L') {
      checkLimit('headerBytes', length);
      const text = field(await source.read(offset, length, signal), 0, length);
      const record = (key: string): string | undefined =>
        new RegExp(`^\\d+ ${key}=(.*)$`, 'm').exec(text)?.[1];
      next = type === 'L' ? { name: text } : { name: record('path'), size: record('size') };
      continue;
    }
    const name = next.name ?? nameIn(header);
    const linked = type === '1' ? entries.get(field(header, 157, 100)) : undefined;
    if (linked) entries.set(name, { ...linked, name });
    else if (['', '0', '7'].includes(type)) entries.set(name, { name, offset, length });
    else if (type === 'S')
      throw new ScopeError('unsupported', 'It is a tar of sparse files. Unpack it and open those.');
    checkLimit('files', entries.size);
    next = {};
  }
  const missingBytes = position + BLOCK_BYTES - source.size;
  return { entries: [...entries.values()], missingBytes };
}
