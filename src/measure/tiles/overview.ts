// A whole tensor's picture in one byte a bin: its value of largest magnitude, or what is not finite.
import { extent, quickselect } from 'd3';
import type { Overview } from '../../model/portrait';
import type { Shape } from '../../model/tensor';
import { sheetOf, wholeOf, type Sheet } from './sheet';
import { binsOf, boundsOf, FINITE, largerOf, NAN, NEG_INF, POS_INF, type Tile } from './tile';

/** Codes up to this one are steps of the scale. Zero has a code of its own, to stay exactly zero. */
const TOP_STEP = 250;
const ZERO = 251;
const GAP = 252;
/** The worst first: a bin with a NaN is a NaN, whatever else it holds. */
const MARKS = [
  [255, NAN],
  [254, POS_INF],
  [253, NEG_INF],
] as const;

/** Steps are fine among the usual values and coarse towards an outlier. */
function warpOf([low, high, centre, unit]: Overview['scale']) {
  const warp = (value: number): number => Math.asinh((value / 2 - centre / 2) / unit);
  const bottom = warp(low);
  const width = warp(high) - bottom;
  return {
    codeOf: (value: number): number => Math.round(((warp(value) - bottom) / width) * TOP_STEP) || 0,
    valueOf: (code: number): number =>
      Math.max(
        low,
        Math.min(high, 2 * (Math.sinh(warp(low) + (code / TOP_STEP) * width) * unit + centre / 2)),
      ),
  };
}

/** Reorders them. */
const middleOf = (numbers: number[]): number | undefined =>
  quickselect(numbers, numbers.length >> 1)[numbers.length >> 1];

export function overviewOf(sheet: Sheet, tile: Tile): Overview {
  const values = new Float64Array(tile.flags.length);
  const [lows, highs] = boundsOf(tile, 'largest');
  for (let at = 0; at < values.length; at++) values[at] = largerOf(lows[at]!, highs[at]!);
  const finite: number[] = [];
  for (let at = 0; at < values.length; at++)
    if (tile.flags[at] === FINITE) finite.push(values[at]!);
  const [low = 0, high = 0] = extent(finite);
  const centre = low < 0 && high > 0 ? 0 : (middleOf(finite) ?? 0);
  const distances = finite
    .map((value) => Math.abs(value / 2 - centre / 2))
    .filter((distance) => distance > 0);
  const unit = Math.max(middleOf(distances) ?? 1, (high / 2 - low / 2) * 1e-12);
  const scale = [low, high, centre, unit] as const;
  const { codeOf } = warpOf(scale);
  const codes = tile.flags.map((flags, at) => {
    if (flags !== FINITE) return MARKS.find(([, flag]) => flags & flag)?.[0] ?? GAP;
    return values[at] === 0 ? ZERO : codeOf(values[at]!);
  });
  return { layout: [...sheet.axes, sheet.across], bin: tile.bin, scale, codes };
}

/** Undefined for an overview that does not fit the shape. All reductions show the largest value. */
export function pictureOf(
  shape: Shape,
  { layout, bin, scale, codes }: Overview,
): { sheet: Sheet; tile: Tile } | undefined {
  const sheet = sheetOf(shape, { axes: [layout[0], layout[1]], across: layout[2] });
  const area = wholeOf(sheet);
  const [rows, columns] = binsOf({ area, bin });
  const isSound =
    bin.every((cells) => Number.isInteger(cells) && cells > 0) && scale.every(Number.isFinite);
  if (!isSound || rows * columns !== codes.length || codes.length === 0) return undefined;
  const { valueOf } = warpOf(scale);
  const values = Float64Array.from(codes, (code) => (code <= TOP_STEP ? valueOf(code) || 0 : 0));
  const flags = Uint8Array.from(codes, (code) =>
    code <= ZERO ? FINITE : (MARKS.find(([mark]) => mark === code)?.[1] ?? 0),
  );
  return { sheet, tile: { area, bin, flags, min: values, max: values, mean: values, rms: values } };
}
