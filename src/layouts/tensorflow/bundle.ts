// What a TensorFlow `.index` says of each tensor.
import { unmasked } from '../../bytes/crc32c';
import { Cursor } from '../../bytes/cursor';
import type { ByteSource } from '../../bytes/source';
import { textOf } from '../../bytes/view';
import { readTable } from '../../encodings/leveldb-table';
import { readEmbedded, type Schema } from '../../encodings/protobuf';
import { checkedShape } from '../../formats/stored';
import { checkLimit } from '../../model/limits';
import type { Exact } from '../../model/measurements';
import type { Box, Shape } from '../../model/tensor';
import type { LayoutContext } from '../layout';

type Fields<Of> = { readonly [Name in keyof Of]?: Of[Name][] };
type Extent = Fields<{ start: Exact; length: Exact }>;
type Entry = Fields<{
  type: Exact;
  shape: Fields<{ axes: Fields<{ size: Exact }> }>;
  shard: Exact;
  offset: Exact;
  bytes: Exact;
  crc: Exact;
  slices: Fields<{ extents: Extent }>;
}>;

const HEADER: Schema<Fields<{ shards: Exact; bigEndian: Exact }>> = {
  1: ['shards', 'integers'],
  2: ['bigEndian', 'integers'],
};
const AXIS: Schema<never> = { 1: ['size', 'integers'] };
const SHAPE: Schema<never> = { 2: ['axes', () => AXIS] };
const EXTENT: Schema<Extent> = { 1: ['start', 'integers'], 2: ['length', 'integers'] };
const SLICE: Schema<never> = { 1: ['extents', () => EXTENT] };
const ENTRY: Schema<Entry> = {
  1: ['type', 'integers'],
  2: ['shape', () => SHAPE],
  3: ['shard', 'integers'],
  4: ['offset', 'integers'],
  5: ['bytes', 'integers'],
  6: ['crc', 'integers'],
  7: ['slices', () => SLICE],
};

/** By TensorFlow's numbers. */
const TYPES = (
  'invalid f32 f64 i32 u8 i16 i8 string c64 i64 bool qint8 quint8 qint32 bf16 qint16 quint16 u16 c128 ' +
  'f16 resource variant u32 u64 f8e5m2 f8e4m3 f8e4m3fnuz f8e4m3b11fnuz f8e5m2fnuz i4 u4'
).split(' ');

/** A box of a tensor, and where its bytes lie. */
export interface Slice extends Box {
  /** Which data file. */
  readonly shard: number;
  readonly offset: number;
  readonly bytes: number;
  readonly crc?: number;
}

export interface Variable {
  readonly key: string;
  readonly dtype: string;
  readonly shape: Shape;
  readonly slices: readonly Slice[];
}

export interface Bundle {
  readonly shards: number;
  readonly bigEndian: boolean;
  readonly variables: readonly Variable[];
}

/** Protobuf leaves out a number that is 0. */
const numberIn = ([value = 0]: readonly Exact[] = []): number => Number(value);

/** A number in TensorFlow's ordered code: as many leading ones as it has bytes. */
function orderedCode(value: number): number[] {
  let length = 1;
  while (value >= 2 ** (7 * length - 1)) length++;
  const header = ((1n << BigInt(length)) - 1n) << BigInt(7 * length);
  const code = BigInt.asUintN(8 * length, BigInt(value)) ^ header;
  return Array.from({ length }, (_, at) => Number((code >> BigInt(8 * (length - 1 - at))) & 255n));
}

/** A slice has an entry of its own, under a key made of its tensor's and its extents. */
function sliceKey(key: Uint8Array, extents: readonly Extent[]): string {
  const numbers = extents.flatMap(({ start, length }) => [
    numberIn(start),
    numberIn(length ?? [-1]),
  ]);
  const rank = extents.length > 0 ? [1, extents.length] : [0];
  return [0, ...key, 0, 1, ...rank, ...numbers.flatMap(orderedCode)].join();
}

export async function readBundle(index: ByteSource, context: LayoutContext): Promise<Bundle> {
  checkLimit('headerBytes', index.size);
  const table = readTable(await index.read(0, index.size, context.signal));
  checkLimit('tensors', table.length);
  const cursor = new Cursor(index, context);
  const read = readEmbedded(cursor);
  const [first, ...rest] = table;
  const header = first?.key.length === 0 ? await read(HEADER, first) : {};
  const whole: [Uint8Array, Entry][] = [];
  const parts = new Map<string, Entry>();
  for (const row of rest) {
    const entry = await read(ENTRY, row);
    if (row.key[0] === 0) parts.set(row.key.join(), entry);
    else whole.push([row.key, entry]);
  }

  const variables = whole.map(([bytes, entry]): Variable => {
    const key = textOf(bytes);
    const shape = checkedShape(
      (entry.shape?.[0]?.axes ?? []).map(({ size }) => numberIn(size)),
      key,
    );
    const sliceOf = (held: Entry, extents: readonly Extent[] = []): Slice => ({
      start: shape.map((_, axis) => numberIn(extents[axis]?.start)),
      shape: shape.map((size, axis) => numberIn(extents[axis]?.length ?? [size])),
      shard: numberIn(held.shard),
      offset: numberIn(held.offset),
      bytes: numberIn(held.bytes),
      crc: held.crc && unmasked(numberIn(held.crc)),
    });
    const slices = entry.slices?.flatMap(({ extents = [] }) => {
      const held = parts.get(sliceKey(bytes, extents));
      return held ? sliceOf(held, extents) : [];
    });
    const type = numberIn(entry.type);
    return { key, dtype: TYPES[type] ?? `type ${type}`, shape, slices: slices ?? [sliceOf(entry)] };
  });
  const shards = numberIn(header.shards);
  checkLimit('files', shards);
  return { shards, bigEndian: numberIn(header.bigEndian) === 1, variables };
}
