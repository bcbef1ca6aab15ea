// Small writers of the trees in which Orbax and TensorFlow keep their keys.
import { crc32c, maskedCrc32c } from '../../src/bytes/crc32c';

const u32 = (value: number) => Buffer.from(Uint32Array.of(value).buffer);

function varints(...numbers: number[]) {
  const bytes: number[] = [];
  for (let left of numbers) {
    for (; left >= 128; left = Math.floor(left / 128)) bytes.push((left % 128) + 128);
    bytes.push(left);
  }
  return Buffer.from(bytes);
}

function envelope(magic: string, body: Uint8Array) {
  const length = u32(body.length + 18);
  const sealed = Buffer.concat([Buffer.from(magic, 'hex'), length, u32(0), varints(0, 0), body]);
  return Buffer.concat([sealed, u32(crc32c(sealed))]);
}

/** None shares a prefix with the one before it. A table of files has a column of bases too. */
const strings = (texts: string[], bases: number[] = []) =>
  Buffer.concat([
    varints(
      texts.length,
      ...texts.slice(1).map(() => 0),
      ...texts.map(({ length }) => length),
      ...bases,
    ),
    Buffer.from(texts.join('')),
  ]);

const fileTable = (paths: string[]) =>
  strings(
    paths,
    paths.map(() => 0),
  );

export type OcdbtValue = string | { path: string; offset: number; length: number };

export function ocdbtLeaf(values: Map<string, OcdbtValue>) {
  const keys = [...values.keys()].sort();
  const all = keys.map((key) => values.get(key)!);
  const outside = all.filter((value) => typeof value !== 'string');
  const paths = [...new Set(outside.map(({ path }) => path))];
  return Buffer.concat([
    varints(0),
    fileTable(paths),
    strings(keys),
    varints(
      ...all.map(({ length }) => length),
      ...all.map((value) => Number(typeof value !== 'string')),
    ),
    varints(
      ...outside.map(({ path }) => paths.indexOf(path)),
      ...outside.map(({ offset }) => offset),
    ),
    Buffer.from(all.filter((value) => typeof value === 'string').join('')),
  ]);
}

/** The files of a store whose root has this body. */
export function ocdbtOf(body: Uint8Array) {
  const root = envelope('0cdb20de', body);
  const manifest = Buffer.concat([
    Buffer.alloc(16),
    varints(0, 1024, 1e8, 4, 0),
    fileTable(['d/root']),
    varints(1, 1, (body[0] ?? 0) & 127, 0, 0, root.length, 0, 0, 0),
    Buffer.alloc(9),
  ]);
  return { 'manifest.ocdbt': envelope('0cdb3a2a', manifest), 'd/root': root };
}

function sealedBlock(block: Uint8Array) {
  const typed = Buffer.concat([block, Buffer.of(0)]);
  return Buffer.concat([typed, u32(maskedCrc32c(typed))]);
}

/** A LevelDB table of one block. */
export function tableOf(block: Uint8Array) {
  const handle = varints(0, block.length);
  const index = Buffer.concat([varints(0, 0, handle.length), handle, u32(0), u32(1)]);
  const footer = Buffer.alloc(48);
  varints(0, 0, block.length + 5, index.length).copy(footer);
  footer.write('57fb808b247547db', 40, 'hex');
  return Buffer.concat([sealedBlock(block), sealedBlock(index), footer]);
}
