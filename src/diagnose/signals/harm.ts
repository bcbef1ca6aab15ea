// What became of the loss around an interval.
import { median } from 'd3';
import { memoised } from '../../model/memo';
import type { Subject } from '../detector';
import { lossOf, valuesIn } from './curves';

/** For each checkpoint, the loss towards the end of its interval, where one is known. */
const levelsOf = memoised((subject: Subject): (number | undefined)[] => {
  const loss = lossOf(subject);
  return subject.run.checkpoints.map((_, index) => {
    const values = loss ? valuesIn(loss, index).filter(Number.isFinite) : [];
    return median(values.slice(values.length >> 1));
  });
});

export const lossLevelIn = (subject: Subject, index: number): number | undefined =>
  levelsOf(subject)[index];

/** The loss has fallen by half since the first checkpoint. */
export function hasLearnedBy(subject: Subject, index: number): boolean {
  const [first = NaN, level = NaN] = [lossLevelIn(subject, 0), lossLevelIn(subject, index)];
  return first - level > Math.abs(first) / 2;
}

export type Harm = 'unknown' | 'improved' | 'none' | 'recovered' | 'lasting';

/** How the loss took what happened in the interval that ends at `index`. */
export function harmAt(subject: Subject, index: number): Harm {
  const levels = levelsOf(subject);
  const earlier = levels.slice(0, index).filter((level) => level !== undefined);
  const later = levels.slice(index).filter((level) => level !== undefined);
  const before = earlier.at(-1);
  if (before === undefined || later.length === 0 || !lossOf(subject)?.mustFall) return 'unknown';
  // One batch's loss is noisy, so the few before it set the bar, and so does the way that it came.
  const bar = Math.max(...earlier.slice(-2)) + Math.max(earlier[0]! - before, Math.abs(before)) / 4;
  if (Math.max(...later.slice(0, 2)) > bar)
    return Math.min(...later.slice(1)) <= bar ? 'recovered' : 'lasting';
  return Math.min(...later) < before - Math.abs(before) / 5 ? 'improved' : 'none';
}
