// Measurements as records of numbers, which cost next to nothing to send and can lie in a file.
import type { Delta, Statistics } from '../../model/measurements';

export interface Codec<Value> {
  /** In doubles. */
  lengthOf(value: Value): number;
  /** Gives the fields that the record has no place for, which few values have. */
  write(value: Value, numbers: Float64Array, at: number): Partial<Value> | undefined;
  /** The value may keep `numbers` alive. */
  read(numbers: Float64Array, at: number): Value;
}

/** Null is written as NaN, so a true NaN is among the rest. */
const orNull = (figure: number): number | null => (Number.isNaN(figure) ? null : figure);
const orAbsent = (figure: number): number | undefined =>
  Number.isNaN(figure) ? undefined : figure;

function restOf<Value extends object>(
  value: Value,
  placed: ReadonlySet<string>,
): Partial<Value> | undefined {
  let rest: Partial<Value> | undefined;
  for (const name in value) {
    const field = value[name];
    if (Number.isNaN(field) || (field !== undefined && !placed.has(name)))
      rest = { ...rest, [name]: field };
  }
  return rest;
}

const STATISTICS_FIELDS = new Set(
  'nan posInf negInf zeros min max mean std l2 typical head sample'.split(' '),
);
const HEAD_AT = 12;

const sampleAt = (numbers: Float64Array, at: number, length: number): Float32Array =>
  new Float32Array(numbers.buffer, numbers.byteOffset + 8 * at, length);

export const STATISTICS: Codec<Statistics> = {
  lengthOf: ({ head, sample }) => HEAD_AT + head.length + Math.ceil((sample?.length ?? 0) / 2),
  write(statistics, numbers, at) {
    const { nan, posInf, negInf, zeros, min, max, mean, std, l2, typical } = statistics;
    const { head, sample } = statistics;
    const figures = [nan, posInf, negInf, zeros, min, max, mean, std, l2, typical];
    let place = at;
    for (const figure of figures) numbers[place++] = figure ?? NaN;
    numbers[place++] = head.length;
    numbers[place++] = sample?.length ?? -1;
    for (const value of head) numbers[place++] = Number(value);
    if (sample) sampleAt(numbers, place, sample.length).set(sample);
    const rest = restOf(statistics, STATISTICS_FIELDS);
    return head.every((value) => typeof value === 'number') ? rest : { ...rest, head };
  },
  read(numbers, at) {
    const [headLength, sampleLength] = [numbers[at + 10]!, numbers[at + 11]!];
    const head: number[] = [];
    for (let place = 0; place < headLength; place++) head.push(numbers[at + HEAD_AT + place]!);
    return {
      nan: numbers[at]!,
      posInf: numbers[at + 1]!,
      negInf: numbers[at + 2]!,
      zeros: numbers[at + 3]!,
      min: orNull(numbers[at + 4]!),
      max: orNull(numbers[at + 5]!),
      mean: orNull(numbers[at + 6]!),
      std: orNull(numbers[at + 7]!),
      l2: orNull(numbers[at + 8]!),
      head,
      sample:
        sampleLength < 0 ? undefined : sampleAt(numbers, at + HEAD_AT + headLength, sampleLength),
      typical: orAbsent(numbers[at + 9]!),
    };
  },
};

const DELTA_FIELDS = new Set(
  'changedElements maxAbs relL2 cosine distance normBefore stillRows relation'.split(' '),
);
const RELATIONS = [undefined, 'rounding', 'changed'] as const;

export const DELTAS: Codec<Delta> = {
  lengthOf: () => 8,
  write(delta, numbers, at) {
    const { changedElements, maxAbs, relL2, cosine, distance, normBefore, stillRows } = delta;
    const figures = [changedElements, maxAbs, relL2, cosine, distance, normBefore, stillRows];
    let place = at;
    for (const figure of figures) numbers[place++] = figure ?? NaN;
    numbers[place] = RELATIONS.indexOf(delta.relation);
    return restOf(delta, DELTA_FIELDS);
  },
  read: (numbers, at) => ({
    changedElements: numbers[at]!,
    maxAbs: orNull(numbers[at + 1]!),
    relL2: orNull(numbers[at + 2]!),
    cosine: orNull(numbers[at + 3]!),
    distance: numbers[at + 4]!,
    normBefore: numbers[at + 5]!,
    stillRows: orAbsent(numbers[at + 6]!),
    relation: RELATIONS[numbers[at + 7]!],
  }),
};

export interface Packed<Value> {
  readonly numbers: Float64Array;
  /** Where each record begins; −1 for a value that is undefined. */
  readonly starts: Int32Array;
  readonly rests: ReadonlyMap<number, Partial<Value>>;
}

export function pack<Value>(
  codec: Codec<Value>,
  values: readonly (Value | undefined)[],
): Packed<Value> {
  let length = 0;
  const starts = new Int32Array(values.length).fill(-1);
  for (const [at, value] of values.entries())
    if (value) [starts[at], length] = [length, length + codec.lengthOf(value)];
  const numbers = new Float64Array(length);
  const rests = new Map<number, Partial<Value>>();
  for (const [at, value] of values.entries()) {
    const rest = value && codec.write(value, numbers, starts[at]!);
    if (rest) rests.set(at, rest);
  }
  return { numbers, starts, rests };
}

export function unpack<Value extends object>(
  codec: Codec<Value>,
  { numbers, starts, rests }: Packed<Value>,
): (Value | undefined)[] {
  return Array.from(starts, (start, at) =>
    start < 0 ? undefined : Object.assign(codec.read(numbers, start), rests.get(at)),
  );
}
