import { Cursor } from '../bytes/cursor';
import { checkRange, type ByteSource } from '../bytes/source';
import { textOf } from '../bytes/view';
import { isDetailList, type Detail } from '../model/detail';
import { bytesFor, DTYPES, isDType, type DType } from '../model/dtypes';
import { ScopeError, toScopeError } from '../model/errors';
import { checkLimit } from '../model/limits';
import { countOf, denseValues, type Shape, type Values } from '../model/tensor';
import { formatCount } from '../model/wording';
import type { Opener } from './format';
import { nameOf } from './paths';
import { progressFrom, scalarFrom, shortestF32 } from './progress';
import { checkedShape, cutOff, isSize, truncations, unknownType, unreadable } from './stored';

/** By ggml's numbers; a dash is one that it has retired. */
const TENSOR_TYPES = (
  'f32 f16 q4_0 q4_1 - - q5_0 q5_1 q8_0 q8_1 q2_k q3_k q4_k q5_k q6_k q8_k iq2_xxs iq2_xs iq3_xxs iq1_s ' +
  'iq4_nl iq3_s iq2_s iq4_xs i8 i16 i32 i64 f64 iq1_m bf16 - - - tq1_0 tq2_0 - - - mxfp4 nvfp4 q1_0'
).split(' ');

/** The values and bytes of a block, for types that have no decoder: a cut in one still shows. */
const BLOCKS: Partial<Record<string, readonly [values: number, bytes: number]>> = {
  q8_1: [32, 36],
  q8_k: [256, 292],
  nvfp4: [64, 36],
  q1_0: [128, 18],
};

const VALUE_TYPES: readonly (DType | 'string' | 'array')[] = [
  'u8',
  'i8',
  'u16',
  'i16',
  'u32',
  'i32',
  'f32',
  'bool',
  'string',
  'array',
  'u64',
  'i64',
  'f64',
];

const DEFAULT_ALIGNMENT = 32;
/** Of a longer list, such as a vocabulary, the rest is counted. */
const KEPT_ITEMS = 1000;

interface Entry {
  readonly name: string;
  readonly dtype: string;
  readonly shape: Shape;
  readonly offset: number;
}

const damaged = (detail: string): ScopeError =>
  new ScopeError('malformed', `Its GGUF header is damaged: ${detail}.`);

async function readText(cursor: Cursor): Promise<string> {
  await cursor.fill(8);
  return textOf(await cursor.read(cursor.u64()));
}

async function skipTexts(cursor: Cursor, count: number): Promise<void> {
  for (let left = count; left > 0; left--) {
    if (cursor.lacks(8)) {
      checkLimit('headerBytes', cursor.position);
      await cursor.fill(8);
    }
    cursor.skip(cursor.u64());
  }
}

async function readValue(
  cursor: Cursor,
  typeNumber: number,
  metadata: { values: number; mostItems: number },
  depth = 0,
): Promise<Detail> {
  checkLimit('headerBytes', cursor.position);
  const type = VALUE_TYPES[typeNumber];
  if (!type) throw damaged(`a value has the unknown type ${typeNumber}`);
  if (type === 'string') return readText(cursor);
  if (type !== 'array') {
    const bytes = await cursor.read(bytesFor(type, 1));
    const value = scalarFrom(bytes, type) ?? bytes[0] !== 0;
    return type === 'f32' ? shortestF32(Number(value)) : value;
  }
  checkLimit('nesting', depth);
  await cursor.fill(12);
  const [itemNumber, count] = [cursor.u32(), cursor.u64()];
  const itemType = VALUE_TYPES[itemNumber] ?? 'array';
  checkRange(cursor.source.size, cursor.position, count);
  const kept = itemType === 'array' ? count : Math.min(count, metadata.mostItems);
  checkLimit('documentValues', (metadata.values += kept));
  const items: Detail[] = [];
  while (items.length < kept) items.push(await readValue(cursor, itemNumber, metadata, depth + 1));
  if (kept === count) return items;
  if (isDType(itemType)) cursor.skip(bytesFor(itemType, count - kept));
  else await skipTexts(cursor, count - kept);
  return [...items, `… ${formatCount(count - kept)} more`];
}

async function readEntry(cursor: Cursor): Promise<Entry> {
  const name = await readText(cursor);
  await cursor.fill(4);
  const axes = cursor.u32();
  checkLimit('axes', axes);
  await cursor.fill(axes * 8 + 12);
  const shape = checkedShape(Array.from({ length: axes }, () => cursor.u64()).reverse(), name);
  const type = cursor.u32();
  const dtype = (TENSOR_TYPES[type] ?? '-').replace('-', `ggml type ${type}`);
  return { name, dtype, shape, offset: cursor.u64() };
}

async function readHeader(
  cursor: Cursor,
  wholeKey?: string,
): Promise<{ details: Map<string, Detail>; entries: Entry[] }> {
  await cursor.fill(24);
  cursor.skip(4);
  const version = cursor.u32();
  if (version !== 2 && version !== 3) {
    const what = version > 0xffff ? 'a big-endian GGUF file' : `in GGUF version ${version}`;
    throw new ScopeError(
      'unsupported',
      `It is ${what}, and only little-endian versions 2 and 3 are read.`,
    );
  }
  const [tensorCount, pairCount] = [cursor.u64(), cursor.u64()];
  checkLimit('tensors', Math.max(tensorCount, pairCount));
  const details = new Map<string, Detail>();
  const metadata = { values: pairCount, mostItems: KEPT_ITEMS };
  for (let left = pairCount; left > 0; left--) {
    const key = await readText(cursor);
    await cursor.fill(4);
    metadata.mostItems = key === wholeKey ? Infinity : KEPT_ITEMS;
    details.set(key, await readValue(cursor, cursor.u32(), metadata));
  }
  const entries: Entry[] = [];
  while (entries.length < tensorCount) entries.push(await readEntry(cursor));
  return { details, entries };
}

export async function readGgufTokens(source: ByteSource, signal: AbortSignal): Promise<string[]> {
  const key = 'tokenizer.ggml.tokens';
  const cursor = new Cursor(source, { signal, progress: () => Promise.resolve() });
  const tokens = (await readHeader(cursor, key)).details.get(key);
  return isDetailList(tokens)
    ? tokens.map((token) => (typeof token === 'string' ? token : ''))
    : [];
}

export const open: Opener = async (source, context) => {
  const cursor = new Cursor(source, context);
  const { details, entries } = await readHeader(cursor).catch((error: unknown) => {
    if (toScopeError(error).kind !== 'truncated') throw error;
    throw new ScopeError('truncated', 'It is truncated inside its GGUF header. Download it again.');
  });
  const alignment = details.get('general.alignment') ?? DEFAULT_ALIGNMENT;
  if (!isSize(alignment) || alignment === 0) throw damaged('its alignment is impossible');
  const dataStart = Math.ceil(cursor.position / alignment) * alignment;

  let end = 0;
  function valuesOf({ dtype, shape, offset }: Entry): Values {
    if (!isDType(dtype)) {
      // Of a type that is newer than we are, a value takes a bit at the least.
      const [values, bytes] = BLOCKS[dtype] ?? [8, 1];
      const least = dataStart + offset + Math.ceil(countOf(shape) / values) * bytes;
      return least > source.size ? cutAt(least) : unknownType(dtype);
    }
    if ((shape.at(-1) ?? 1) % DTYPES[dtype].blockValues !== 0)
      return unreadable(`Its rows are not whole blocks of ${dtype}.`);
    const length = bytesFor(dtype, countOf(shape));
    const start = length > 0 ? dataStart + offset : 0;
    if (start + length > source.size) return cutAt(start + length);
    return denseValues(dtype, shape, { origin: source.origin, offset: start });
  }
  function cutAt(neededEnd: number): Values {
    end = Math.max(end, neededEnd);
    return cutOff();
  }
  const tensors = entries.map((entry) => {
    const { name, dtype, shape } = entry;
    return { name, dtype, shape, values: valuesOf(entry) };
  });
  const problems = truncations(tensors, nameOf(context.path), end - source.size);
  const progress = await progressFrom(details, [], context.signal);
  return { format: 'GGUF', checkpoints: [{ tensors, details, problems, ...progress }] };
};
