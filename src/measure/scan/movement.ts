import { clamp } from '../../model/clamp';
import type { Delta } from '../../model/measurements';
import { hypot } from './hypot';

/** How some values `b` differ from `a`, in a form that adds up over the parts of a tensor. */
export interface Movement {
  changed: number;
  /** The rest cover the positions where both are finite. */
  count: number;
  maxAbs: number;
  /** The root mean squares of b − a, a and b, which unlike sums of squares cannot overflow. */
  rmsStep: number;
  rmsBefore: number;
  rmsAfter: number;
  /** 0 where either side is all zeros. */
  cosine: number;
  /** Whether rounding explains every difference so far. */
  isRounding?: boolean;
}

export const noMovement = (): Movement => ({
  changed: 0,
  count: 0,
  maxAbs: 0,
  rmsStep: 0,
  rmsBefore: 0,
  rmsAfter: 0,
  cosine: 0,
});

/** Adds `part`, counted `times` over. */
export function addMovement(total: Movement, part: Movement, times = 1): void {
  total.changed += part.changed * times;
  if (part.count === 0) return;
  const count = total.count + part.count * times;
  const kept = Math.sqrt(total.count / count);
  const added = Math.sqrt((part.count * times) / count);
  const before = hypot(total.rmsBefore * kept, part.rmsBefore * added);
  const after = hypot(total.rmsAfter * kept, part.rmsAfter * added);
  const share = ({ cosine, rmsBefore, rmsAfter }: Movement, weight: number): number =>
    cosine && cosine * ((rmsBefore * weight) / before) * ((rmsAfter * weight) / after);
  total.cosine = share(total, kept) + share(part, added);
  total.rmsStep = hypot(total.rmsStep * kept, part.rmsStep * added);
  total.rmsBefore = before;
  total.rmsAfter = after;
  total.count = count;
  total.maxAbs = Math.max(total.maxAbs, part.maxAbs);
}

export function deltaFrom(movement: Movement): Delta {
  const { changed, count, maxAbs, rmsStep, rmsBefore, rmsAfter } = movement;
  const cosine = rmsStep === 0 ? 1 : clamp(movement.cosine, -1, 1);
  return {
    changedElements: changed,
    maxAbs: count > 0 ? maxAbs : null,
    relL2: rmsBefore > 0 ? rmsStep / rmsBefore : null,
    cosine: rmsBefore > 0 && rmsAfter > 0 ? cosine : null,
    distance: rmsStep * Math.sqrt(count),
    normBefore: rmsBefore * Math.sqrt(count),
    ...(changed > 0 && { relation: movement.isRounding ? 'rounding' : 'changed' }),
  };
}
