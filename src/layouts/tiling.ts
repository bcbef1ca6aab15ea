// A tensor whose boxes were written by several ranks.
import { groupBy } from '../formats/paths';
import { unreadable } from '../formats/stored';
import type { Problem } from '../model/checkpoint';
import type { Rank } from '../model/records';
import {
  countOf,
  sameShape,
  type Box,
  type DenseValues,
  type Holding,
  type Shape,
  type Values,
} from '../model/tensor';
import { plural } from '../model/wording';

/** One rank's box, with its values as a tensor of the box's own shape. */
export interface Tile extends Box {
  readonly rank?: number;
  readonly values: Values;
}

export const UNCOVERED = 'No file that is open holds a part of it.';

/** Beyond so many, only the sum of their sizes is checked. */
const MOST_COMPARED = 256;

const overlap = (a: Box, b: Box): boolean =>
  a.start.every(
    (start, axis) =>
      start < b.start[axis]! + b.shape[axis]! && b.start[axis]! < start + a.shape[axis]!,
  );

const liesIn = ({ start, shape: own }: Box, shape: Shape): boolean =>
  own.length === shape.length &&
  start.length === shape.length &&
  shape.every((size, axis) => start[axis]! + own[axis]! <= size);

function fits(tile: Tile, dtype: string, shape: Shape): boolean {
  const { values } = tile;
  return (
    values.kind === 'dense' &&
    values.dtype === dtype &&
    !values.quantiser &&
    values.pieces.length === 1 &&
    sameShape(values.pieces[0]!.shape, tile.shape) &&
    liesIn(tile, shape)
  );
}

/** So that the Devices view can show which part is lacking. */
export const withHolders = (values: Values, holdings: readonly Holding[]): Values =>
  values.kind === 'unreadable'
    ? { ...values, pieces: holdings.map(({ start, shape, rank }) => ({ start, shape, rank })) }
    : values;

/** Of ranks that hold the same box, the first with values stands. */
export function tiledValues(
  dtype: DenseValues['dtype'],
  shape: Shape,
  all: readonly Tile[],
): Values {
  const filled = all.filter((tile) => countOf(tile.shape) > 0);
  const tiles = [...groupBy(filled, ({ start }) => start.join()).values()].map(
    (copies) => copies.find(({ values }) => values.kind === 'dense') ?? copies[0]!,
  );
  const inside = tiles.filter((tile) => liesIn(tile, shape));
  const lost = tiles.find(({ values }) => values.kind !== 'dense');
  if (lost) return withHolders(lost.values, inside);
  const clashes =
    tiles.length <= MOST_COMPARED &&
    tiles.some((a, at) => tiles.some((b, before) => before < at && overlap(a, b)));
  const covered = tiles.reduce((sum, tile) => sum + countOf(tile.shape), 0);
  if (clashes || covered > countOf(shape) || !tiles.every((tile) => fits(tile, dtype, shape)))
    return unreadable('Its parts do not fit together.');
  if (covered < countOf(shape)) return withHolders(unreadable(UNCOVERED), tiles);
  const dense = tiles.map(({ values }) => values as DenseValues);
  const pieces = tiles.map(({ start, rank }, at) => ({ ...dense[at]!.pieces[0]!, start, rank }));
  return { kind: 'dense', dtype, pieces, bigEndian: dense[0]?.bigEndian };
}

const LISTED_RANKS = 8;

/** Nothing where all are there. `filesOf` gives the names of those that a rank lacks. */
export function missingRanks(
  ranks: readonly Rank[],
  advice = 'Open them all together.',
  filesOf?: (rank: number) => readonly string[],
): Problem[] {
  const absent = ranks.filter(({ present }) => !present).map(({ rank }) => rank);
  if (absent.length === 0) return [];
  const listed =
    absent.slice(0, LISTED_RANKS).join(', ') + (absent.length > LISTED_RANKS ? ' and more' : '');
  const [lacking] = filesOf?.(absent[0]!) ?? [];
  const files = absent.length > 1 ? `files of ranks ${listed} are` : `a file of rank ${listed} is`;
  const message = `${plural(ranks.length, 'rank')} wrote this step, and ${files} missing or unreadable${lacking ? `: ${lacking}` : ''}${lacking && absent.length > 1 ? ' and others' : ''}. ${advice}`;
  return [{ kind: 'missing-shard', message }];
}
