// A curve of any length, cut down to what a row of pixels can show.
import { bisectCenter, bisectLeft, bisectRight } from 'd3';
import type { Series } from '../../../model/series';
import type { Range } from './axis';

export type Point = readonly [place: number, value: number];

export type Samples = Pick<Series, 'steps' | 'values'>;

/**
 * Of each column its first, lowest, highest and last point, and one that is not finite, so that the
 * line covers the pixels that all the points would. The point beyond each end leads it out of view.
 */
export function thinned({ steps, values }: Samples, [low, high]: Range, columns: number): Point[] {
  const [start, end] = [bisectLeft(steps, low), bisectRight(steps, high)];
  const kept = start > 0 ? [start - 1] : [];
  for (let column = 1, first = start; first < end; column++) {
    const edge = column < columns ? low + ((high - low) * column) / columns : high;
    const next = bisectRight(steps, edge, first, end);
    if (next === first) continue;
    let [lowest, highest, broken] = [first, first, first];
    let [least, most] = [Infinity, -Infinity];
    for (let at = first; at < next; at++) {
      const value = values[at]!;
      if (!Number.isFinite(value)) broken = at;
      else {
        if (value < least) [least, lowest] = [value, at];
        if (value > most) [most, highest] = [value, at];
      }
    }
    kept.push(...[...new Set([first, lowest, highest, broken, next - 1])].sort((a, b) => a - b));
    first = next;
  }
  if (end < steps.length) kept.push(end);
  return kept.map((at) => [steps[at]!, values[at]!]);
}

/** An exponential moving average that is not pulled towards zero at its start, as TensorBoard's. */
export function smoothed({ steps, values }: Samples, weight: number): Samples {
  const averages = values.slice();
  for (let at = 0, sum = 0, share = 0; at < values.length; at++) {
    if (!Number.isFinite(values[at])) continue;
    sum = weight * sum + values[at]!;
    share = weight * share + 1;
    averages[at] = sum / share;
  }
  return { steps, values: averages };
}

/** The index of the point nearest to a step; undefined before the curve begins and after it ends. */
export function pointAt({ steps }: Samples, step: number): number | undefined {
  // A log is often a step behind the checkpoint's count, or a logging interval short of its end.
  const slack = Math.max(1, (steps.at(-1)! - steps[0]!) / steps.length || 0);
  const isInside = step >= steps[0]! - slack && step <= steps.at(-1)! + slack;
  return isInside ? bisectCenter(steps, step) : undefined;
}
