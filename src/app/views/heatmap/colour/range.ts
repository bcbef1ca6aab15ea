// The range that colours get by themselves: wide enough for nearly all, and deaf to outliers.

import {
  boundsOf,
  FINITE,
  largerOf,
  type Reduction,
  type Tile,
} from '../../../../measure/tiles/tile';

export const SCALES = ['linear', 'log', 'symlog'] as const;

/** `log` colours magnitudes. */
export type Scale = (typeof SCALES)[number];

export interface Range {
  readonly low: number;
  readonly high: number;
  /** A usual magnitude, below which symlog is linear. */
  readonly unit: number;
}

/** Quantiles come from this many bins at most; the extremes come from all. */
const MAX_SAMPLES = 4096;

/** What the bins in view are like. Zeros count in `min` and `max` only, so sparse data still shows. */
export interface Survey {
  readonly min: number;
  readonly max: number;
  readonly values: Float64Array;
  readonly magnitudes: Float64Array;
  readonly isReduced: boolean;
}

export function surveyOf(tiles: readonly Tile[], reduction: Reduction): Survey {
  const bins = tiles.reduce((sum, { flags }) => sum + flags.length, 0);
  // An odd step does not fall into line with the columns.
  const step = Math.ceil(bins / MAX_SAMPLES) | 1;
  const samples: number[] = [];
  let min = Infinity;
  let max = -Infinity;
  let untilSample = 0;
  for (const tile of tiles) {
    const { flags } = tile;
    const [lows, highs] = boundsOf(tile, reduction);
    for (let at = 0; at < flags.length; at++) {
      if (!(flags[at]! & FINITE)) continue;
      const value = largerOf(lows[at]!, highs[at]!);
      if (value < min) min = value;
      if (value > max) max = value;
      if (value === 0 || untilSample-- > 0) continue;
      samples.push(value);
      untilSample = step - 1;
    }
  }
  const values = Float64Array.from(samples).sort();
  const isReduced = reduction === 'largest' && tiles.some(({ bin }) => bin[0] * bin[1] > 4);
  return { min, max, values, magnitudes: values.map(Math.abs).sort(), isReduced };
}

/** The nearest rank below, so that one outlier among few values does not count. */
const rankOf = (sorted: Float64Array, share: number): number =>
  sorted[Math.floor(share * (sorted.length - 1))] ?? 0;

/** Magnitudes above this are marked in the picture. Takes a survey of `largest`. */
export const outlierLimitOf = ({ magnitudes }: Survey): number =>
  magnitudes.length < 32 ? Infinity : 2.5 * rankOf(magnitudes, 0.99);

/** Outwards, to two digits of the range's width. */
function tidy(low: number, high: number, unit: number): Range {
  const grain = 10 ** (Math.floor(Math.log10(high / 2 - low / 2)) - 1);
  const round = (value: number, to: (value: number) => number): number => {
    const rounded = Number((to(Number((value / grain).toPrecision(7))) * grain).toPrecision(12));
    return Number.isFinite(rounded) ? rounded + 0 : value;
  };
  const [from, to] = [round(low, Math.floor), round(high, Math.ceil)];
  return from < to ? { low: from, high: to, unit } : { low, high, unit };
}

/** Null where all is zero or not finite. */
export function robustRange(survey: Survey, scale: Scale, isSigned = false): Range | null {
  const { min, max, values, magnitudes } = survey;
  if (magnitudes.length === 0) return null;
  const peak = Math.max(max, -min);
  const unit = Number(rankOf(magnitudes, 0.5).toPrecision(1)) || peak;
  if (scale === 'log') {
    const low = Math.max(Number.MIN_VALUE, 10 ** Math.floor(Math.log10(rankOf(magnitudes, 0.01))));
    const high = Math.min(Number.MAX_VALUE, 10 ** Math.ceil(Math.log10(peak)));
    return { low: low < high ? low : high / 10, high, unit };
  }
  // The largest of many values are all alike, and need room above them to show any structure.
  const usual = rankOf(magnitudes, 0.99) * (survey.isReduced ? 1.6 : 1);
  const bound =
    scale === 'symlog' || peak < (values.length < 200 ? 4 : 1.25) * usual ? peak : usual;
  if (isSigned || (min < 0 && max > 0)) return tidy(-bound, bound, unit);
  const [low, high] = [rankOf(values, 0.005), rankOf(values, 0.995)];
  const isNarrow = min * max > 0 && high - low < rankOf(magnitudes, 0.5) / 2 && min < max;
  if (isNarrow)
    return low < high && values.length > 200 ? tidy(low, high, unit) : tidy(min, max, unit);
  return max > 0 ? tidy(0, bound, unit) : tidy(-bound, 0, unit);
}
