// An evaluation loss rises in a run that only overfits. These tell a fault from that.
import { bisectRight, median, min } from 'd3';
import type { Curve } from './curves';
import type { Excursion } from './excursion';

/** Overfitting creeps. This doubled in one stride from a settled course, undid half the progress, and stayed. */
export function isAbrupt(values: readonly number[], found: Excursion): boolean {
  const { start, base, last, first, pointsBefore, pointsAfter } = found;
  const [before, stride] = [values[last]!, values[first]! - values[last]!];
  return (
    start > base &&
    pointsBefore >= 3 &&
    pointsAfter >= 2 &&
    stride > Math.max(Math.abs(before), (start - base) / 2) &&
    stride > 10 * (before - values[last - 1]!) &&
    min(values.slice(first))! > before + stride / 2
  );
}

/** So many points make a level of a loss of single batches. */
const LEVEL_POINTS = 5;

/**
 * Whether the training loss rose after a step as well, by a fifth of itself and half of its progress:
 * `at once`, or for `good`. Overfitting makes it fall.
 */
export function riseAfter(
  { steps, values }: Curve,
  [from, to]: readonly [number, number],
): 'good' | 'at once' | undefined {
  const all = Array.from(values);
  const [split, end] = [bisectRight(steps, from), bisectRight(steps, to)];
  const base = median(all.slice(Math.max(split - Math.max(LEVEL_POINTS, end - split), 0), split));
  if (base === undefined) return undefined;
  const isOff = (points: number[]): boolean =>
    median(points)! - base > Math.max(Math.abs(base) / 5, (all[0]! - base) / 2);
  const after = all.slice(split);
  if (after.length >= LEVEL_POINTS && isOff(after) && isOff(after.slice(-LEVEL_POINTS)))
    return 'good';
  return isOff(all.slice(split, end)) ? 'at once' : undefined;
}
