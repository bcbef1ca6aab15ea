import type { Delta } from '../model/measurements';

export interface Jump {
  /** The checkpoint at which the interval ends. */
  readonly index: number;
  readonly relL2: number;
  /** The median of the earlier intervals, raised where this one has more steps than they had. */
  readonly usual: number;
  /** Its last move before this one, raised likewise. */
  readonly previous: number;
}

export const JUMP_FACTOR = 10;
export const INTERVALS_BEFORE_A_JUMP = 3;

export const timesUsual = ({ relL2, usual }: Jump): number => relL2 / usual;

/** How much further a tensor may move in `gap` steps than it did in `other`. */
export const allowance = (gap?: number | null, other?: number | null): number =>
  gap && other && gap > other ? gap / other : 1;

class RunningMedian {
  readonly sorted: number[] = [];

  add(value: number): void {
    const { sorted } = this;
    let at = sorted.length;
    for (; at > 0 && sorted[at - 1]! > value; at--) sorted[at] = sorted[at - 1]!;
    sorted[at] = value;
  }

  /** NaN while it is empty. */
  get value(): number {
    const { sorted } = this;
    return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
  }
}

/** Each interval in which a tensor moved after it had moved in enough others to have a habit. */
export function pacesIn(
  deltas: readonly (Pick<Delta, 'relL2'> | undefined)[],
  stepGaps: readonly (number | null)[],
): Jump[] {
  const paces: Jump[] = [];
  const moves = new RunningMedian();
  const gaps = new RunningMedian();
  let last = 0;
  for (let index = 1; index < deltas.length; index++) {
    const relL2 = deltas[index]?.relL2;
    if (!relL2) continue;
    const gap = stepGaps[index];
    if (moves.sorted.length >= INTERVALS_BEFORE_A_JUMP) {
      const usual = moves.value * allowance(gap, gaps.value);
      const previous = deltas[last]!.relL2! * allowance(gap, stepGaps[last]);
      paces.push({ index, relL2, usual, previous });
    }
    last = index;
    moves.add(relL2);
    if (gap) gaps.add(gap);
  }
  return paces;
}

export const jumpsIn: typeof pacesIn = (deltas, stepGaps) =>
  pacesIn(deltas, stepGaps).filter(({ relL2, usual }) => relL2 >= JUMP_FACTOR * usual);
