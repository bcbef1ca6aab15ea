// Estimates between any two checkpoints, from the few values that the scan keeps of each tensor.
import { memoised } from '../../model/memo';
import type { Statistics } from '../../model/measurements';
import type { Subject } from '../detector';
import { weightsOf } from './intervals';

/** Evenly spread over a large model, these are enough, and keep a search over all pairs cheap. */
const MOST_TENSORS = 64;

const sampledOf = memoised((subject: Subject) => {
  const moving = weightsOf(subject).filter(({ moves }) => moves > 0);
  const stride = Math.ceil(moving.length / MOST_TENSORS);
  return moving.filter((_, at) => at % stride === 0);
});

/** About ‖b − a‖ over the sampled weights; NaN where the two have none in common. */
export function sampledDistance(subject: Subject, from: number, to: number): number {
  let [squares, tensors] = [0, 0];
  for (const { statistics, count } of sampledOf(subject)) {
    const [a, b] = [statistics[from]?.sample, statistics[to]?.sample];
    if (!a || !b || a.length !== b.length || a.length === 0) continue;
    let sum = 0;
    for (let at = 0; at < a.length; at++) sum += (b[at]! - a[at]!) ** 2;
    squares += (sum * count) / a.length;
    tensors++;
  }
  return tensors > 0 ? Math.sqrt(squares) : NaN;
}

/** Sums taken in another order differ by less than this. */
const NOISE = 1e-9;

/** False only of values that certainly differ. Whether they are equal takes a comparison. */
export function mayBeEqual(a: Statistics, b: Statistics): boolean {
  const sameSample =
    !a.sample ||
    !b.sample ||
    a.sample.every((value, at) => Object.is(value + 0, b.sample![at]! + 0));
  const sameNorm = Math.abs((a.l2 ?? 0) - (b.l2 ?? 0)) <= NOISE * (a.l2 ?? 0);
  return sameSample && sameNorm && a.min === b.min && a.max === b.max && a.nan === b.nan;
}
