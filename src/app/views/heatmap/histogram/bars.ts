// The bars of a histogram's chart. They merge whole bins, so their counts are exact.
import { range, sum } from 'd3';
import { merged, shownBins, valueAtShare } from '../../../../measure/tiles/bulk';
import type { Histogram } from '../../../../model/portrait';

export interface Bars {
  readonly counts: readonly number[];
  /** The value at a share of the bars' width, and the other way round. */
  readonly valueAt: (share: number) => number;
  readonly shareOf: (value: number) => number;
  /** How many values lie below and above the bars. */
  readonly tails: readonly [below: number, above: number];
}

const MAX_BARS = 64;

export function valueBars(histogram: Histogram, { whole = false } = {}): Bars {
  const bins = (!whole && histogram.bulk) || { ...histogram, tails: [0, 0] as const };
  const shown = whole ? ([0, bins.counts.length] as const) : shownBins(bins.counts);
  const { min, max, counts, tails } = merged(bins, shown, MAX_BARS);
  return {
    counts,
    valueAt: (share) => (bins.min === bins.max ? bins.min : valueAtShare({ min, max }, share)),
    shareOf: (value) => (value / 2 - min / 2) / (max / 2 - min / 2),
    tails,
  };
}

export function magnitudeBars({ firstOctave, octaves }: Histogram): Bars {
  const width = Math.max(1, Math.ceil(octaves.length / (2 * MAX_BARS)));
  const counts = range(0, octaves.length, width).map((start) =>
    sum(octaves.slice(start, start + width)),
  );
  const span = counts.length * width;
  return {
    counts,
    valueAt: (share) => Math.min(Number.MAX_VALUE, 2 ** (firstOctave + share * span)),
    shareOf: (value) => (Math.log2(Math.max(value, 0)) - firstOctave) / span,
    tails: [0, 0],
  };
}
