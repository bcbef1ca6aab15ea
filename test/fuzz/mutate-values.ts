// Damage that leaves the syntax sound, so that it reaches the code behind the parser.
import { addExtension, pack, Packr, unpack } from 'msgpackr';
import { COUNTS, replaced, varint, type Mutation } from './mutate-bytes';
import type { Random } from './random';

export const NAMES = [
  '',
  '.',
  '..',
  '../x',
  '/',
  '__proto__',
  'constructor',
  'toString',
  'a.0.b',
  '0',
];

const NUMBERS = [...COUNTS.map(Number), -1, -(2 ** 31), 0.5, 1e308, -1e308, 5e-324];

const TEXT_VALUES = [
  ...COUNTS.map(String),
  ...NUMBERS.map(String),
  ...NAMES.map((name) => JSON.stringify(name)),
  ...'null true NaN inf -inf 1e999 [] {} () [[]] [0] [1,[2]] [null] None Some(1) A{} "\\ud800" "\\u{110000}"'.split(
    ' ',
  ),
];

const pickledInteger = (value: bigint) =>
  `\x8a\x09${Buffer.from(BigUint64Array.of(value).buffer).toString('latin1')}\0`;

const PICKLE_VALUES = [
  ...COUNTS.map(pickledInteger),
  ...NAMES.map((name) => `V${name}\n`),
  ...'N ) ] } \x88 \x8f C\x01a J\xff\xff\xff\xff F0.5\n Fnan\n'.split(' '),
  ...'K\0\x85 N\x85 ]2a }2K\0h\0s0 h\0 h\x01 h\x05 ca\nb\n)R ca\nb\n'.split(' '),
];

/** Puts another value in the place of one that `pattern` finds: from the file, or an odd one. */
function swapping(pattern: RegExp, values: string[]): Mutation {
  const found = new WeakMap<Buffer, RegExpExecArray[]>();
  return (bytes, random) => {
    if (!found.has(bytes)) found.set(bytes, [...bytes.toString('latin1').matchAll(pattern)]);
    const tokens = found.get(bytes)!;
    if (tokens.length === 0) return bytes;
    const { index, 0: token } = random.pick(tokens);
    const other = random.oneIn(3) ? random.pick(tokens)[0] : random.pick(values);
    return replaced(bytes, index, token.length, Buffer.from(other, 'latin1'));
  };
}

const swapWord = swapping(
  /"[^"\n]*"|'[^'\n]*'|(?<![\w.])-?(\d+(?![\w.])|[A-Za-z]\w*)/g,
  TEXT_VALUES,
);
const swapGroup = swapping(/\[[^[\]]*\]|\{[^{}]*\}|\([^()]*\)/g, TEXT_VALUES);

export const mutateText: Mutation = (bytes, random) =>
  (random.oneIn(3) ? swapGroup : swapWord)(bytes, random);

export const mutatePickle = swapping(
  // oxlint-disable-next-line no-control-regex
  /X.\0\0\0[ -p]+|c[\w.]+\n\w+\n|[Kh].|M..|J....|G.{8}|[\x88\x89N)\]}]/gs,
  PICKLE_VALUES,
);

const VALUES = [
  ...NUMBERS,
  ...NAMES,
  NaN,
  Infinity,
  2n ** 63n,
  null,
  true,
  [],
  {},
  [0],
  [[]],
  Buffer.of(1),
];

const isContainer = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !ArrayBuffer.isView(value);

function withChange(value: unknown, random: Random): unknown {
  const keys = isContainer(value) ? Object.keys(value) : [];
  if (!isContainer(value) || keys.length === 0 || random.oneIn(12)) {
    if (random.oneIn(3)) return random.pick(VALUES);
    if (typeof value === 'number') return random.oneIn(2) ? random.pick(NUMBERS) : random.below(40);
    if (typeof value === 'string') return random.pick(NAMES);
    if (value instanceof Uint8Array) return value.subarray(random.size(value.length));
    if (!Array.isArray(value)) return random.pick(VALUES);
    const at = random.below(value.length);
    return random.oneIn(2) ? value.toSpliced(at, 1) : [...value, value[at]];
  }
  const key = random.pick(keys);
  const changed = withChange(value[key], random);
  if (Array.isArray(value)) return value.with(Number(key), changed);
  return Object.setPrototypeOf({ ...value, [key]: changed }, Object.getPrototypeOf(value));
}

/** Flax's arrays and scalars, each of which holds MessagePack again. */
for (const type of [1, 3]) {
  class Extension {
    constructor(readonly value: unknown) {}
  }
  addExtension({
    Class: Extension,
    type,
    pack: ({ value }: Extension) => new Packr().pack(value),
    unpack: (bytes) => new Extension(unpack(Buffer.from(bytes))),
  });
}

const documents = new WeakMap<Buffer, unknown>();

/** For a sound document only. */
export const mutateMessagePack: Mutation = (bytes, random) => {
  if (!documents.has(bytes)) documents.set(bytes, unpack(bytes));
  return Buffer.from(pack(withChange(documents.get(bytes), random)));
};

interface Field {
  start: number;
  tag: bigint;
  /** Where its value begins, after any length. */
  body: number;
  end: number;
}

/** Empty for bytes that are no protobuf message. */
function fieldsOf(bytes: Buffer) {
  let at = 0;
  function read() {
    let value = 0n;
    for (let shift = 0n, byte = 128; byte > 127; shift += 7n)
      value |= BigInt((byte = bytes[at++] ?? 0) & 127) << shift;
    return value;
  }
  const fields: Field[] = [];
  while (at < bytes.length) {
    const [start, tag] = [at, read()];
    const type = Number(tag & 7n);
    const length = type === 2 ? Number(read()) : [0, 8, NaN, NaN, NaN, 4][type];
    const body = at;
    if (type === 0) read();
    at += length ?? NaN;
    if (!(at <= bytes.length)) return [];
    fields.push({ start, tag, body, end: at });
  }
  return fields;
}

export const mutateProtobuf: Mutation = (bytes, random) => {
  const fields = fieldsOf(bytes);
  if (fields.length === 0) return Buffer.from(random.pick(NAMES));
  const largest = fields.reduce((a, b) => (b.end - b.start > a.end - a.start ? b : a));
  const isMostly = 2 * (largest.end - largest.start) > bytes.length;
  const { start, tag, body, end } = isMostly && random.oneIn(2) ? largest : random.pick(fields);
  const field = (...parts: Uint8Array[]) =>
    replaced(bytes, start, end - start, Buffer.concat(parts));
  const whole = bytes.subarray(start, end);
  if (random.oneIn(8)) return random.oneIn(2) ? field() : field(whole, whole);
  const newTag = varint(random.oneIn(12) ? BigInt(random.below(26) << 3) | (tag & 7n) : tag);
  if ((tag & 7n) === 0n)
    return field(newTag, varint(random.oneIn(2) ? random.pick(COUNTS) : BigInt(random.below(26))));
  if ((tag & 7n) !== 2n) return field(newTag, Buffer.alloc(end - body, 0xff));
  const inner = mutateProtobuf(bytes.subarray(body, end), random);
  return field(newTag, varint(BigInt(inner.length)), inner);
};
