// The ways to cut a tensor into tokens, heads, experts or channels, and the norm of each slice.
import { sum } from 'd3';
import { nameAt, type Meaning, type Meanings } from '../../../model/axes';
import type { Shape } from '../../../model/tensor';

export interface Cut {
  /** Stands in links. */
  readonly id: string;
  readonly title: string;
  readonly axis: number;
  readonly meaning?: Meaning;
}

export interface Slices {
  readonly norms: Float64Array;
  readonly nameOf: (slice: number) => string;
  /** Its index, where its name does not say it. */
  readonly noteOf?: (slice: number) => string | undefined;
}

const TITLES = { token: 'Tokens', head: 'Heads', expert: 'Experts', part: 'Parts' };

function plainTitle(shape: Shape, axis: number): string {
  if (shape.length > 2) return `Channels of axis ${axis}`;
  return shape.length === 1 ? 'Channels' : axis === 0 ? 'Rows' : 'Columns';
}

/** Those that mean something first. */
export function cutsOf(shape: Shape, meanings: Meanings): Cut[] {
  const named = meanings.flatMap((meaning, axis) =>
    meaning ? { id: meaning.kind, title: TITLES[meaning.kind], axis, meaning } : [],
  );
  const plain = shape.flatMap((size, axis) => {
    const isNamedOneByOne = meanings[axis] && (meanings[axis].bands?.length ?? size) === size;
    return size > 1 && !isNamedOneByOne
      ? { id: String(axis), title: plainTitle(shape, axis), axis }
      : [];
  });
  return [...named, ...plain];
}

export function slicesOf({ meaning }: Cut, squares: Float64Array): Slices {
  const { bands } = meaning ?? {};
  if (!bands)
    return {
      norms: squares.map(Math.sqrt),
      nameOf: (at) => nameAt(meaning, at) ?? String(at),
      noteOf: (at) => (nameAt(meaning, at) === undefined ? undefined : String(at)),
    };
  return {
    norms: Float64Array.from(bands, ({ start, size }) =>
      Math.sqrt(squares.subarray(start, start + size).reduce((total, it) => total + it, 0)),
    ),
    nameOf: (at) => bands[at]!.name,
  };
}

/** The first few in order. What is not finite comes first either way, since it is the news. */
export function ranked(
  norms: Float64Array,
  count: number,
  order: 'largest' | 'smallest',
): number[] {
  const sign = order === 'largest' ? -1 : 1;
  const keys = norms.map((norm) => (Number.isFinite(norm) ? sign * norm : -Infinity));
  const bound = keys.toSorted()[Math.min(count, keys.length) - 1]!;
  const [within, tied] = [[] as number[], [] as number[]];
  for (let at = 0; at < keys.length; at++) {
    if (keys[at]! < bound) within.push(at);
    else if (keys[at] === bound && tied.length < count) tied.push(at);
  }
  return [...within.sort((a, b) => keys[a]! - keys[b]! || a - b), ...tied].slice(0, count);
}

export const zerosAmong = (norms: Float64Array): number => sum(norms, (norm) => Number(norm === 0));
