// Whether a loss has left its course, from its values alone.
import { max, median, min, minIndex, pairs, quantile, range } from 'd3';
import { clamp } from '../../model/clamp';

/** A long log is judged by the medians of this many stretches. */
const MOST_POINTS = 2000;
/** With fewer points, each is taken as it is: a median would hide a rise in the last. */
const SMOOTHED_FROM = 16;
/** How many points before a rise tell its noise. */
const NOISE_POINTS = 40;
/** Beyond so many deviations a level is not noise, even with heavy tails: fewer if it holds for long. */
const DEVIATIONS = { brief: 6, lasting: 3 };
const LASTING_POINTS = 12;

export interface Excursion {
  /** The points at which the loss was at its best, last on course, and first off it. */
  readonly best: number;
  readonly last: number;
  readonly first: number;
  /** Levels of the loss: at its start, at its best, at its worst since, and at its end. */
  readonly start: number;
  readonly base: number;
  readonly peak: number;
  readonly end: number;
  /** The highest of all the values before it, and of the last three. */
  readonly ceiling: number;
  readonly recent: number;
  readonly pointsBefore: number;
  readonly pointsAfter: number;
}

export const isDense = (values: ArrayLike<number>): boolean => values.length >= SMOOTHED_FROM;

/** A running median. It keeps a step where it is, and drops a spike of a point or two. */
function levelsOf(points: readonly number[]): number[] {
  if (!isDense(points)) return [...points];
  const reach = clamp(Math.floor(points.length / 40), 1, 25);
  return points.map((_, at) => {
    const near = clamp(Math.min(at, points.length - 1 - at), 1, reach);
    const from = clamp(at - near, 0, points.length - 3);
    return median(points.slice(from, from + 2 * near + 1))!;
  });
}

/** From second differences, so that a trend is no noise. Their upper quartile sees more of a heavy tail. */
function deviationOf(points: readonly number[]): number {
  if (points.length < 4) return 0;
  const bends = pairs(
    pairs(points, (a, b) => b - a),
    (a, b) => Math.abs(b - a),
  );
  // In normal noise the median is 1.65 deviations and the quartile 2.82. One spike may be all of a quartile.
  return Math.min(quantile(bends, 0.75)! / 2.82, (2 * median(bends)!) / 1.65);
}

function courseBefore(
  points: readonly number[],
  end: number,
  lowest: number,
): { base: number; noise: number } {
  const stretch = points.slice(Math.max(end - NOISE_POINTS, 0), end);
  const noise = isDense(points)
    ? deviationOf(end < LASTING_POINTS ? points.slice(0, LASTING_POINTS) : stretch)
    : 0;
  // The lowest of many noisy levels lies below the true one.
  return { base: clamp(median(stretch)!, lowest, lowest + 2 * noise), noise };
}

/**
 * The rise from which the loss has not come back. It must have lost half of what training had won
 * and a fifth of its own size, far beyond its noise, and still be a good part of that off.
 */
export function excursionOf(values: ArrayLike<number>): Excursion | undefined {
  const width = Math.ceil(values.length / MOST_POINTS);
  const all = Float64Array.from(values);
  const points = range(0, all.length, width).map((at) => median(all.subarray(at, at + width))!);
  const levels = levelsOf(points);
  const final = all.at(-1)!;
  // A job that is killed as it blows up leaves a single point to show for it.
  if (isDense(points) && final > 10 * max(all.subarray(0, -1), Math.abs)!)
    levels[levels.length - 1] = final;
  const best = minIndex(levels);
  const [start, lowest, end] = [Math.max(points[0]!, levels[0]!), levels[best]!, levels.at(-1)!];
  // The noise is that of the stretch before the loss last went a third of the way to its end.
  const calm = levels.findLastIndex((level) => level - lowest <= (end - lowest) / 3) + 1;
  const { base, noise } = courseBefore(points, calm, lowest);
  const progress = start - base;
  const isLasting = median(points.slice(-LASTING_POINTS))! - base > DEVIATIONS.lasting * noise;
  const far = Math.max(
    progress / 2,
    Math.abs(base) / 5,
    DEVIATIONS[isLasting ? 'lasting' : 'brief'] * noise,
  );
  const peak = max(levels.slice(best))!;
  if (!(peak - base > far && end - base > far / 2)) return undefined;

  let last = levels.findLastIndex((level) => level - base <= far / 2);
  if (max(levels.slice(last))! - base <= far) return undefined;
  // A loss that rose in stages was already off its course where the noise was taken.
  const course = courseBefore(points, Math.min(last + 1, calm), lowest);
  // It left its course where the slope that led there began, which a median blurs by a point or two.
  const band = Math.max(far / 5, 2 * course.noise);
  const isRising = (at: number): boolean =>
    min(levels.slice(Math.max(at - 3, best), at))! < levels[at]!;
  const slopeEnd = last;
  while (levels[last]! - course.base > band && isRising(last)) last--;
  for (let at = Math.min(last + 3, slopeEnd); at > last; at--)
    if (points[at]! - course.base <= band) last = at;
  const pointAt = (at: number): number => Math.min((at + 1) * width, all.length) - 1;
  return {
    best: pointAt(best),
    last: pointAt(last),
    first: pointAt(last + 1),
    start,
    base: course.base,
    peak: max(levels.slice(last))!,
    end,
    ceiling: max(all.subarray(0, pointAt(last) + 1))!,
    recent: max(points.slice(Math.max(last - 2, 0), last + 1))!,
    pointsBefore: last + 1,
    pointsAfter: levels.length - last - 1,
  };
}
