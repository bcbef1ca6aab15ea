// The members of an HDF5 group: in a symbol table or, in newer files, in its own header.
import { textOf } from '../../bytes/view';
import { checkLimit } from '../../model/limits';
import type { ByteReader } from '../byte-reader';
import { isDefined, textUpToZero, unsupportedHdf5, type Hdf5File, type Message } from './file';

/** Without an address, it points to another name or another file. */
export type Link = readonly [name: string, address: number | undefined];

const [LINK_INFO, LINK, SYMBOL_TABLE] = [0x02, 0x06, 0x11];
const SYMBOL_BYTES = 40;
const LONGEST_NAME_BYTES = 4096;

async function symbolsAt(file: Hdf5File, address: number, names: Uint8Array): Promise<Link[]> {
  const head = await file.enter(address, 8);
  head.expect('SNOD\x01\0');
  const count = head.u16();
  const table = await file.read(address + 8, count * SYMBOL_BYTES);
  return table.list(count, () => {
    const symbol = table.part(SYMBOL_BYTES);
    const [at, header] = [symbol.u64(), symbol.u64()];
    const name = textUpToZero(names.subarray(at, at + LONGEST_NAME_BYTES));
    file.spend(name.length);
    return [name, isDefined(header) ? header : undefined];
  });
}

async function treeAt(
  file: Hdf5File,
  address: number,
  names: Uint8Array,
  depth = 0,
): Promise<Link[]> {
  checkLimit('nesting', depth);
  const head = await file.enter(address, 24);
  head.expect('TREE\0');
  const [level, count] = [head.u8(), head.u16()];
  const entries = await file.read(address + 24, count * 16);
  const links: Link[][] = [];
  while (entries.left > 0) {
    entries.skip(8);
    const child = entries.u64();
    links.push(
      await (level > 0 ? treeAt(file, child, names, depth + 1) : symbolsAt(file, child, names)),
    );
  }
  return links.flat();
}

function linkIn(body: ByteReader): Link {
  body.expect('\x01');
  const flags = body.u8();
  const isHard = !(flags & 8) || body.u8() === 0;
  body.skip((flags & 4 ? 8 : 0) + (flags & 16 ? 1 : 0));
  const name = textOf(body.take(body.unsigned(1 << (flags & 3))));
  return [name, isHard ? body.u64() : undefined];
}

/** Undefined for an object that is no group. */
export async function linksOf(
  file: Hdf5File,
  messages: readonly Message[],
): Promise<Link[] | undefined> {
  const table = messages.find(({ type }) => type === SYMBOL_TABLE)?.body;
  if (table) {
    const [tree, heap] = [table.u64(), await file.read(table.u64(), 32)];
    heap.expect('HEAP\0\0\0\0');
    const [size, _free, names] = [heap.u64(), heap.u64(), heap.u64()];
    return treeAt(file, tree, (await file.read(names, size)).bytes);
  }
  const info = messages.find(({ type }) => type === LINK_INFO)?.body;
  if (!info) return undefined;
  info.skip(1);
  info.skip(info.u8() & 1 ? 8 : 0);
  if (isDefined(info.u64())) throw unsupportedHdf5('a group that is kept in a fractal heap');
  return messages.filter(({ type }) => type === LINK).map(({ body }) => linkIn(body));
}
