import { countOf, rowMajorStrides, unravel, type Box, type Tensor } from '../../model/tensor';
import { boxesOfRange, dot } from '../../values/boxes';
import { readBlocks } from '../../values/read';
import type { Floats } from '../../values/decode';
import type { Work } from './tiles';

/** `largest` is among the finite values; for `worst` a NaN beats an Inf, which beats them all. */
export type Sought = 'nan' | 'inf' | 'largest' | 'worst';

export interface FindRequest {
  readonly tensor: Tensor;
  readonly what: Sought;
  /** The search begins after this index, and goes round. */
  readonly after?: readonly number[];
  /** Search only these. */
  readonly boxes?: readonly Box[];
}

export interface Found {
  readonly index: readonly number[];
  readonly value: number;
}

/** The place in a block of the first value that is sought, or of the best; -1 for none. */
function search(values: Floats, what: Sought): number {
  let best = -1;
  let bestSize = -1;
  const ranks = what === 'largest' || what === 'worst';
  for (let at = 0; at < values.length; at++) {
    const size = Math.abs(values[at]!);
    if (size <= bestSize) continue;
    if (size < Infinity) {
      if (!ranks) continue;
    } else if (size === Infinity) {
      if (what === 'inf') return at;
      if (what !== 'worst') continue;
    } else {
      if (what === 'nan' || what === 'worst') return at;
      continue;
    }
    best = at;
    bestSize = size;
  }
  return best;
}

function boxesAfter({ shape }: Tensor, after: readonly number[] | undefined): Box[] {
  const next = after ? dot(after, rowMajorStrides(shape)) + 1 : 0;
  return [...boxesOfRange(shape, next, countOf(shape)), ...boxesOfRange(shape, 0, next)];
}

export async function findValue(
  { tensor, what, after, boxes }: FindRequest,
  work: Work,
): Promise<Found | null> {
  let found: Found | null = null;
  for (const box of boxes ?? boxesAfter(tensor, after)) {
    for await (const { start, values } of readBlocks(tensor, { box, signal: work.signal })) {
      const at = search(values, what);
      const value = values[at];
      if (value !== undefined && !(found && Math.abs(value) <= Math.abs(found.value))) {
        const index = unravel(start + at, box.shape).map((inner, axis) => inner + box.start[axis]!);
        found = { index, value };
        if (Number.isNaN(value) || what === 'inf') return found;
      }
      await work.yieldIfDue();
    }
  }
  return found;
}
