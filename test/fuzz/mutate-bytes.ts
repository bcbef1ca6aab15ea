// Damage that knows nothing of a format.
import type { Random } from './random';

export type Mutation = (bytes: Buffer, random: Random) => Buffer;

export const COUNTS = [0n, 1n, 2n, 3n, 64n, 65n, 1_999_999n].concat(
  [7n, 8n, 16n, 24n, 28n, 31n, 32n, 40n, 53n, 63n, 64n].flatMap((bits) => [
    2n ** bits - 1n,
    2n ** bits,
  ]),
);

export const replaced = (bytes: Buffer, at: number, length: number, other: Uint8Array) =>
  Buffer.concat([bytes.subarray(0, at), other, bytes.subarray(at + length)]);

/** Headers and directories lie near the ends. */
function placeIn({ length }: Buffer, random: Random) {
  if (random.oneIn(2)) return random.below(length);
  const distance = random.below(Math.min(length, random.size(4096) + 64));
  return random.oneIn(4) ? Math.max(length - 1 - distance, 0) : distance;
}

function partOf(bytes: Buffer, random: Random) {
  const at = placeIn(bytes, random);
  return bytes.subarray(at, at + random.size(512));
}

function fixedCount(random: Random) {
  const bytes = Buffer.from(BigUint64Array.of(random.pick(COUNTS)).buffer);
  const count = bytes.subarray(0, random.pick([1, 2, 4, 8]));
  return random.oneIn(4) ? count.reverse() : count;
}

export function varint(value: bigint) {
  const bytes = [];
  for (; value > 127n; value >>= 7n) bytes.push(Number(value & 127n) | 128);
  return Buffer.from([...bytes, Number(value)]);
}

const overwrite =
  (make: (random: Random, old: number, bytes: Buffer) => Uint8Array): Mutation =>
  (bytes, random) => {
    const at = placeIn(bytes, random);
    const other = make(random, bytes[at] ?? 0, bytes);
    return replaced(bytes, at, other.length, other);
  };

const insert =
  (make: (bytes: Buffer, random: Random) => Uint8Array): Mutation =>
  (bytes, random) =>
    replaced(bytes, placeIn(bytes, random), random.below(2), make(bytes, random));

const MUTATIONS: Mutation[] = [
  (bytes, random) => bytes.subarray(0, placeIn(bytes, random)),
  (bytes, random) => replaced(bytes, placeIn(bytes, random), random.size(256), Buffer.of()),
  overwrite((random, old) => Buffer.of(old ^ (1 << random.below(8)))),
  overwrite((random, old) => Buffer.of(old + random.pick([-2, -1, 1, 2]))),
  overwrite((random) => Buffer.of(random.below(256))),
  overwrite((random) => Buffer.alloc(random.size(64), random.pick([0, 0xff]))),
  overwrite((random, _, bytes) => partOf(bytes, random)),
  overwrite(fixedCount),
  overwrite(fixedCount),
  insert(partOf),
  insert((_, random) => varint(random.pick(COUNTS))),
  insert((bytes, random) => {
    const unit = partOf(bytes, random).subarray(0, 16);
    return unit.length > 0 ? Buffer.alloc(unit.length * random.size(400), unit) : unit;
  }),
];

export const mutateBytes: Mutation = (bytes, random) => random.pick(MUTATIONS)(bytes, random);

/** The start of one file, and the end of another. */
export const splice = (bytes: Buffer, other: Buffer, random: Random) =>
  Buffer.concat([
    bytes.subarray(0, placeIn(bytes, random)),
    other.subarray(placeIn(other, random)),
  ]);
