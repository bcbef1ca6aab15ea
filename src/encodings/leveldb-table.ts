// LevelDB's sorted table, in which TensorFlow keeps the index of a checkpoint.
import { maskedCrc32c } from '../bytes/crc32c';
import { hasMagic } from '../bytes/view';
import { ScopeError } from '../model/errors';
import { checkLimit } from '../model/limits';
import { ByteReader } from './byte-reader';

export interface TableEntry {
  readonly key: Uint8Array;
  /** Of its value, in the table. */
  readonly offset: number;
  readonly length: number;
}

const MAGIC = '\x57\xfb\x80\x8b\x24\x75\x47\xdb';
export const FOOTER_BYTES = 48;
const WHAT = 'index';

export const endsAsTable = (bytes: Uint8Array): boolean =>
  bytes.length >= FOOTER_BYTES && hasMagic(bytes, MAGIC, bytes.length - MAGIC.length);

export function readTable(bytes: Uint8Array): TableEntry[] {
  const table = new ByteReader(bytes, WHAT);
  let spent = 0;

  /** `handle` gives the block's offset and size. */
  function entriesAt(handle: ByteReader): TableEntry[] {
    const [start, size] = [handle.varint(), handle.varint()];
    table.at = start;
    const sealed = table.take(size + 1);
    checkLimit('headerBytes', (spent += size));
    if (size < 4 || table.u32() !== maskedCrc32c(sealed)) throw table.damaged();
    if (sealed[size] !== 0)
      throw new ScopeError(
        'unsupported',
        'Its index is compressed with Snappy, which is not read.',
      );
    table.at = start + size - 4;
    const restarts = table.u32();
    table.at = start;
    const block = table.part(size - 4 * (restarts + 1));
    const entries: TableEntry[] = [];
    for (let key = new Uint8Array(); block.left > 0;) {
      const [shared, own, length] = [block.varint(), block.varint(), block.varint()];
      if (shared > key.length) throw block.damaged();
      const [before, rest] = [key.subarray(0, shared), block.take(own)];
      checkLimit('headerBytes', (spent += shared));
      key = new Uint8Array(shared + own);
      key.set(before);
      key.set(rest, shared);
      checkLimit('tensors', entries.push({ key, offset: start + block.skip(length), length }));
    }
    return entries;
  }

  const footer = new ByteReader(bytes.subarray(-FOOTER_BYTES), WHAT);
  // The first handle is that of a block about filters.
  footer.list(2, () => footer.varint());
  return entriesAt(footer).flatMap(({ offset, length }) =>
    entriesAt(new ByteReader(bytes.subarray(offset, offset + length), WHAT)),
  );
}
