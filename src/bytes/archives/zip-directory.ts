import { ScopeError } from '../../model/errors';
import { checkLimit } from '../../model/limits';
import type { ByteSource } from '../source';
import { textOf, uint64At, viewOf } from '../view';

export interface ZipEntry {
  readonly name: string;
  readonly nameBytes: number;
  readonly flags: number;
  readonly method: number;
  /** Zero where none was written. */
  readonly crc32: number;
  readonly size: number;
  readonly compressedSize: number;
  readonly headerOffset: number;
  /** Where the next member, or the directory, begins. */
  endOffset: number;
}

const END = { signature: 0x06054b50, bytes: 22 };
const ZIP64_LOCATOR = { signature: 0x07064b50, bytes: 20 };
const ZIP64_END = { signature: 0x06064b50, bytes: 56 };
const ENTRY = { signature: 0x02014b50, bytes: 46 };
const SEE_ZIP64 = 0xffffffff;

export const damagedZip = (): ScopeError =>
  new ScopeError(
    'malformed',
    'Its zip directory does not match its contents, so it is damaged. Download or save it again.',
  );

async function findEnd(source: ByteSource, signal: AbortSignal): Promise<number> {
  // A comment may follow the record, though few zips have one.
  for (const reach of [1024, END.bytes + 0xffff]) {
    const start = Math.max(source.size - reach, 0);
    const tail = viewOf(await source.read(start, source.size - start, signal));
    for (let at = tail.byteLength - END.bytes; at >= 0; at--)
      if (tail.getUint32(at, true) === END.signature) return start + at;
  }
  throw new ScopeError(
    'truncated',
    'It is truncated: it ends before its zip directory, as when a save or a download is cut short. Get it again.',
  );
}

/** A zip that follows another counts its offsets from its own start, and they would lead into the first. */
function endingAt(end: number, offset: number, length: number): [number, number] {
  if (offset + length === end) return [offset, length];
  if (offset + length > end) throw damagedZip();
  throw new ScopeError(
    'unsupported',
    'It is several zips one after another, as from saving twice into one open file, or it is damaged. Save each to a file of its own.',
  );
}

async function findDirectory(source: ByteSource, signal: AbortSignal): Promise<[number, number]> {
  const viewAt = async (offset: number, length: number): Promise<DataView> => {
    if (offset + length > source.size) throw damagedZip();
    return viewOf(await source.read(offset, length, signal));
  };
  const endOffset = await findEnd(source, signal);
  const locator = await viewAt(Math.max(endOffset - ZIP64_LOCATOR.bytes, 0), ZIP64_LOCATOR.bytes);
  if (locator.getUint32(0, true) !== ZIP64_LOCATOR.signature) {
    const end = await viewAt(endOffset, END.bytes);
    return endingAt(endOffset, end.getUint32(16, true), end.getUint32(12, true));
  }
  const zip64Offset = Math.max(endOffset - ZIP64_LOCATOR.bytes - ZIP64_END.bytes, 0);
  const end = await viewAt(zip64Offset, ZIP64_END.bytes);
  if (end.getUint32(0, true) !== ZIP64_END.signature) throw damagedZip();
  return endingAt(zip64Offset, uint64At(end, 48), uint64At(end, 40));
}

/** Extra field 1 holds 64 bits for each of these numbers that did not fit in 32. */
function widen(numbers: number[], extra: Uint8Array): number[] {
  if (!numbers.includes(SEE_ZIP64)) return numbers;
  const view = viewOf(extra);
  let at = 0;
  while (at + 4 <= extra.length && view.getUint16(at, true) !== 1)
    at += 4 + view.getUint16(at + 2, true);
  at -= 4;
  return numbers.map((number) => {
    if (number !== SEE_ZIP64) return number;
    at += 8;
    if (at + 8 > extra.length) throw damagedZip();
    return uint64At(view, at);
  });
}

/** In the order of their data. */
export async function readDirectory(source: ByteSource, signal: AbortSignal): Promise<ZipEntry[]> {
  const [offset, length] = await findDirectory(source, signal);
  checkLimit('headerBytes', length);
  const bytes = await source.read(offset, length, signal);
  const view = viewOf(bytes);
  const entries: ZipEntry[] = [];
  for (let at = 0; at < length;) {
    if (at + ENTRY.bytes > length || view.getUint32(at, true) !== ENTRY.signature)
      throw damagedZip();
    const nameBytes = view.getUint16(at + 28, true);
    const extraAt = at + ENTRY.bytes + nameBytes;
    const commentAt = extraAt + view.getUint16(at + 30, true);
    const [size = 0, compressedSize = 0, headerOffset = 0] = widen(
      [24, 20, 42].map((field) => view.getUint32(at + field, true)),
      bytes.subarray(extraAt, commentAt),
    );
    entries.push({
      name: textOf(bytes.subarray(at + ENTRY.bytes, extraAt)).replaceAll('\\', '/'),
      nameBytes,
      flags: view.getUint16(at + 8, true),
      method: view.getUint16(at + 10, true),
      crc32: view.getUint32(at + 16, true),
      size,
      compressedSize,
      headerOffset,
      endOffset: offset,
    });
    at = commentAt + view.getUint16(at + 32, true);
  }
  entries.sort((a, b) => a.headerOffset - b.headerOffset);
  entries.forEach((entry, index) => {
    entry.endOffset = Math.min(entries[index + 1]?.headerOffset ?? offset, offset);
  });
  return entries;
}
