// Small writers of the formats, for files of any size whose values are mostly holes on disk.
import { closeSync, ftruncateSync, openSync, writeSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import { countOf } from '../../src/model/tensor';

/** An f32 vector that begins with `head`. The rest of it is zero. */
export interface Vector {
  name: string;
  count: number;
  head?: number[];
  /** All of its bytes instead. */
  data?: Parts;
}

/** Bytes, or a number of zero bytes. */
export type Parts = (Uint8Array | number)[];

const sizeOf = (parts: Parts) =>
  parts.reduce((size: number, part) => size + (typeof part === 'number' ? part : part.length), 0);

export const bytesOf = (parts: Parts) =>
  Buffer.concat(parts.map((part) => (typeof part === 'number' ? Buffer.alloc(part) : part)));

export function writeSparse(path: string, parts: Parts) {
  const file = openSync(path, 'w');
  let at = 0;
  for (const part of parts)
    at += typeof part === 'number' ? part : writeSync(file, part, 0, part.length, at);
  ftruncateSync(file, at);
  closeSync(file);
}

const u64 = (value: number) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
const u32 = (value: number) => u64(value).subarray(0, 4);
const u16 = (value: number) => u64(value).subarray(0, 2);
const text = (value: string) => Buffer.from(value, 'latin1');
const padding = (size: number, alignment: number) => (alignment - (size % alignment)) % alignment;

const valuesOf = ({ count, head = [], data }: Vector): Parts =>
  data ?? [Buffer.from(Float32Array.from(head).buffer), (count - head.length) * 4];

/** The header of f32 tensors whose values follow in this order. */
export function safetensorsHeader(
  shapes: [name: string, shape: number[]][],
  metadata?: Record<string, string>,
) {
  let end = 0;
  const entries = shapes.map(([name, shape]) => [
    name,
    { dtype: 'F32', shape, data_offsets: [end, (end += countOf(shape) * 4)] },
  ]);
  const json = JSON.stringify({ __metadata__: metadata, ...Object.fromEntries(entries) });
  const header = Buffer.from(json + ' '.repeat(padding(Buffer.byteLength(json), 8)));
  return Buffer.concat([u64(header.length), header]);
}

export const safetensors = (vectors: Vector[], metadata?: Record<string, string>): Parts => [
  safetensorsHeader(
    vectors.map(({ name, count }) => [name, [count]]),
    metadata,
  ),
  ...vectors.flatMap(valuesOf),
];

/** A safetensors file of zeros that take no room on the disk. */
export function writeZeros(path: string, tensors: number, shape: number[]) {
  const header = safetensorsHeader(
    Array.from({ length: tensors }, (_, at) => [`layers.${at}.weight`, shape]),
  );
  writeSparse(path, [header, tensors * countOf(shape) * 4]);
}

export function gguf(vectors: Vector[]): Parts {
  let offset = 0;
  const entries = vectors.flatMap(({ name, count }) => {
    const entry = [u64(name.length), text(name), u32(1), u64(count), u32(0), u64(offset)];
    offset += count * 4 + padding(count * 4, 32);
    return entry;
  });
  const header = Buffer.concat([text('GGUF'), u32(3), u64(vectors.length), u64(0), ...entries]);
  const data = vectors.flatMap((vector) => [...valuesOf(vector), padding(vector.count * 4, 32)]);
  return [header, padding(header.length, 32), ...data];
}

function statePickle(vectors: Vector[]) {
  const string = (value: string) => [text('X'), u32(value.length), text(value)];
  const integer = (value: number) => [text('\x8a\x08'), u64(value)];
  const items = vectors.flatMap(({ name, count }, key) => [
    ...string(name),
    text('ctorch._utils\n_rebuild_tensor_v2\n(('),
    ...string('storage'),
    text('ctorch\nFloatStorage\n'),
    ...string(`${key}`),
    ...string('cpu'),
    ...integer(count),
    text('tQK\0'),
    ...integer(count),
    text('\x85K\x01\x85\x89}tR'),
  ]);
  return Buffer.concat([text('\x80\x02}('), ...items, text('u.')]);
}

/** Laid out as PyTorch's own writer does: aligned data, descriptors, zip64 where it is needed. */
export function torchZip(
  vectors: Vector[],
  pickle = statePickle(vectors),
  withCrcs = false,
): Parts {
  const members: [string, Parts][] = [
    ['archive/data.pkl', [pickle]],
    ['archive/byteorder', [text('little')]],
    ...vectors.map((vector, key): [string, Parts] => [`archive/data/${key}`, valuesOf(vector)]),
    ['archive/version', [text('3\n')]],
  ];
  const body: Parts = [];
  const directory: Buffer[] = [];
  let offset = 0;
  for (const [name, data] of members) {
    const size = sizeOf(data);
    const wide = [size, size, offset].filter((number) => number >= 0xffffffff).map(u64);
    const zip64 = Buffer.concat(wide.length > 0 ? [u16(1), u16(wide.length * 8), ...wide] : []);
    const narrow = (number: number) => u32(Math.min(number, 0xffffffff));
    const filler = padding(offset + 30 + name.length + zip64.length + 4, 64);
    const extra = Buffer.concat([zip64, text('FB'), u16(filler), Buffer.alloc(filler, 'Z')]);
    const common = [u16(0), u16(0x808), Buffer.alloc(10)];
    const crc = u32(
      withCrcs
        ? data.reduce(
            (sum: number, part) => crc32(typeof part === 'number' ? Buffer.alloc(part) : part, sum),
            0,
          )
        : 0,
    );
    const local = [
      text('PK\x03\x04'),
      ...common,
      Buffer.alloc(8),
      u16(name.length),
      u16(extra.length),
      text(name),
      extra,
    ];
    const descriptor = [text('PK\x07\x08'), crc, ...[size, size].map(wide.length > 0 ? u64 : u32)];
    const parts = [Buffer.concat(local), ...data, Buffer.concat(descriptor)];
    directory.push(
      text('PK\x01\x02'),
      u16(0),
      u16(0),
      u16(0x808),
      Buffer.alloc(6),
      crc,
      narrow(size),
      narrow(size),
      u16(name.length),
    );
    directory.push(u16(zip64.length), Buffer.alloc(10), narrow(offset), text(name), zip64);
    body.push(...parts);
    offset += sizeOf(parts);
  }
  const [count, length] = [members.length, sizeOf(directory)];
  const extent = [count, count, length, offset].map(u64);
  const end64 = [text('PK\x06\x06'), u64(44), u16(45), u16(45), u64(0), ...extent];
  const locator = [text('PK\x06\x07'), u32(0), u64(offset + length), u32(1)];
  const end = [text('PK\x05\x06'), u32(0), Buffer.alloc(12, 0xff), u16(0)];
  return [...body, Buffer.concat([...directory, ...end64, ...locator, ...end])];
}

export const WRITERS = { safetensors, pt: torchZip, gguf };
