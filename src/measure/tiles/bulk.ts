// Where nearly all of a histogram's values lie, apart from its outliers.
import { bisectLeft, bisectRight, cumsum, range, sum } from 'd3';
import type { Bins, Bulk, Histogram } from '../../model/portrait';

const TAIL_SHARE = 0.001;
/** A bulk that has fewer bins than this is worth counting again. */
const FEW_BINS = 32;

/** How many values at either end may be outliers. A short vector may have one or two as well. */
const tailOf = (total: number): number =>
  Math.max(total * TAIL_SHARE, Math.min(2, Math.floor(total / 32)));

function innerBins(counts: readonly number[]): [first: number, last: number] {
  const running = cumsum(counts);
  const total = running.at(-1) ?? 0;
  return [bisectRight(running, tailOf(total)), bisectLeft(running, total - tailOf(total))];
}

/** The bins to draw: those of the bulk with a margin, or all where that saves less than half. */
export function shownBins(counts: readonly number[]): [from: number, to: number] {
  const [first, last] = innerBins(counts);
  const margin = Math.max(8, Math.ceil((last - first) / 4));
  const [from, to] = [Math.max(0, first - margin), Math.min(counts.length, last + 1 + margin)];
  return to - from < counts.length / 2 ? [from, to] : [0, counts.length];
}

/** Weighs the two ends, since the width of a float64 range may itself overflow. */
export const valueAtShare = ({ min, max }: Pick<Bins, 'min' | 'max'>, share: number): number =>
  min * (1 - share) + max * share;

/** These bins, merged whole into at most `most`. The others go to the tails. */
export function merged(bins: Bulk, [from, end]: readonly [number, number], most: number): Bulk {
  const { counts, tails } = bins;
  const width = Math.ceil((end - from) / most);
  const starts = range(from, end, width);
  const to = from + starts.length * width;
  return {
    min: valueAtShare(bins, from / counts.length),
    max: valueAtShare(bins, to / counts.length),
    counts: starts.map((start) => sum(counts.slice(start, start + width))),
    tails: [tails[0] + sum(counts.slice(0, from)), tails[1] + sum(counts.slice(to))],
  };
}

/** The range of the bulk, where it has too few bins to show its shape. */
export function squeezedRange(
  histogram: Histogram,
  fewBins = FEW_BINS,
): [low: number, high: number] | undefined {
  const { min, max, counts, firstOctave, octaves } = histogram;
  const [first, last] = innerBins(counts);
  if (counts.length < 4 * fewBins || last - first >= fewBins) return undefined;
  // Beside 1e30, one bin is still far wider than the bulk, but its magnitudes bound it.
  const reach = 2 ** (firstOctave + innerBins(octaves)[1] + 2);
  const edge = (bin: number): number => valueAtShare(histogram, bin / counts.length);
  const low = Math.max(min, edge(first - 1), -reach);
  const high = Math.min(max, edge(last + 2), reach);
  return low < high ? [low, high] : undefined;
}
