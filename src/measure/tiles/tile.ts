import { clamp } from '../../model/clamp';
import { pairOf, spanOf, type Area, type Pair } from './sheet';

export const REDUCTIONS = ['largest', 'mean', 'rms', 'min', 'max'] as const;

/** What a bin of many values shows. `largest` is the value of largest magnitude, with its sign. */
export type Reduction = (typeof REDUCTIONS)[number];

/** What a bin holds, as bits. A bin with none of them lies in a gap. */
export const FINITE = 1;
export const NAN = 2;
export const POS_INF = 4;
export const NEG_INF = 8;

export type Numbers = Float32Array<ArrayBuffer> | Float64Array<ArrayBuffer>;

/** An area of a sheet, cut into bins, with all that any colouring needs. */
export interface Tile {
  readonly area: Area;
  /** The cells that a bin covers. */
  readonly bin: Pair;
  /** These five have one entry for each bin, row by row. The numbers cover the finite values. */
  readonly flags: Uint8Array<ArrayBuffer>;
  readonly min: Numbers;
  readonly max: Numbers;
  readonly mean: Numbers;
  readonly rms: Numbers;
  /**
   * The largest magnitude in each `grainOf(bin)` rows, and columns, of cells: Infinity where a
   * value is not finite, -1 in a gap. Sampled and stored pictures have none.
   */
  readonly peaks?: readonly [Float32Array<ArrayBuffer>, Float32Array<ArrayBuffer>];
}

export const binsOf = ({ area, bin }: Pick<Tile, 'area' | 'bin'>): Pair =>
  pairOf((d) => Math.ceil(spanOf(area)[d] / bin[d]));

/** Lines are told apart one by one, until millions of them are in view. */
export const grainOf = (bin: number): number =>
  bin <= 1024 ? 1 : 2 ** Math.floor(Math.log2(bin) - 4);

/** For long loops: a reduction is the `largerOf` a bin's entries in these two. */
export const boundsOf = (tile: Tile, reduction: Reduction): [Numbers, Numbers] =>
  reduction === 'largest' ? [tile.min, tile.max] : [tile[reduction], tile[reduction]];

export const largerOf = (low: number, high: number): number => (high >= -low ? high : low);

export function reduced(tile: Tile, reduction: Reduction, at: number): number {
  const [lows, highs] = boundsOf(tile, reduction);
  return largerOf(lows[at]!, highs[at]!);
}

export function buffersOf({ flags, min, max, mean, rms, peaks }: Tile): ArrayBuffer[] {
  return [...new Set([flags, min, max, mean, rms, ...(peaks ?? [])].map(({ buffer }) => buffer))];
}

/** A bin's width, rounded up a little so that the SIMD kernel can take it in long groups. */
export function inWholeGroups(width: number): number {
  const group = 2 ** Math.max(0, Math.floor(Math.log2(width)) - 2);
  return Math.ceil(width / group) * group;
}

/** The smallest bins that cut a sheet into about this many, as square as its proportions allow. */
export function binFor(size: Pair, bins: number): Pair {
  const stretch = clamp(size[0] / size[1], 1 / 4, 4);
  const wantedRows = Math.max(Math.sqrt(bins * stretch), bins / size[1]);
  const rows = Math.max(1, Math.floor(Math.min(size[0], bins, wantedRows)));
  const width = Math.ceil(size[1] / Math.max(1, Math.floor(bins / rows)));

  return [Math.ceil(size[0] / rows), inWholeGroups(width)];
}

/** The least and the greatest finite value; the first is the larger where there is none. */
export function extentOf(tiles: readonly Tile[]): [min: number, max: number] {
  let low = Infinity;
  let high = -Infinity;
  for (const { flags, min, max } of tiles) {
    for (let at = 0; at < flags.length; at++) {
      if (!(flags[at]! & FINITE)) continue;
      if (min[at]! < low) low = min[at]!;
      if (max[at]! > high) high = max[at]!;
    }
  }
  return [low, high];
}
