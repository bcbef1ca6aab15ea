import type { Exact, Statistics } from '../../model/measurements';
import { hypot } from './hypot';

/** What is known of some values of a tensor, in a form that adds up over its parts. */
export interface Moments {
  nan: number;
  posInf: number;
  negInf: number;
  zeros: number;
  /** The rest cover the finite values. */
  count: number;
  min: number;
  max: number;
  mean: number;
  /** The population standard deviation, which unlike a sum of squares cannot overflow. */
  std: number;
}

export const noMoments = (): Moments => ({
  nan: 0,
  posInf: 0,
  negInf: 0,
  zeros: 0,
  count: 0,
  min: Infinity,
  max: -Infinity,
  mean: 0,
  std: 0,
});

/** Chan's rule for pooled variances. `count` is that of both together. */
function pool(total: Moments, part: Moments, count: number, times: number): void {
  const [kept, added] = [total.count / count, (part.count * times) / count];
  const step = part.mean - total.mean;
  const weight = Math.sqrt(kept * added);
  const overflows = !Number.isFinite(step);
  const between = overflows ? part.mean * weight - total.mean * weight : step * weight;
  total.std = hypot(hypot(total.std * Math.sqrt(kept), part.std * Math.sqrt(added)), between);
  total.mean = overflows ? total.mean * kept + part.mean * added : total.mean + step * added;
}

/** Adds `part`, counted `times` over. */
export function addMoments(total: Moments, part: Moments, times = 1): void {
  total.nan += part.nan * times;
  total.posInf += part.posInf * times;
  total.negInf += part.negInf * times;
  total.zeros += part.zeros * times;
  if (part.count === 0) return;
  const count = total.count + part.count * times;
  if (total.count === 0) {
    total.mean += part.mean;
    total.std = part.std;
  } else pool(total, part, count, times);
  total.count = count;
  total.min = Math.min(total.min, part.min);
  total.max = Math.max(total.max, part.max);
}

export function statisticsFrom(moments: Moments, head: readonly Exact[]): Statistics {
  const { nan, posInf, negInf, zeros, count, min, max, mean, std } = moments;
  if (count === 0) {
    return {
      nan,
      posInf,
      negInf,
      zeros,
      min: null,
      max: null,
      mean: null,
      std: null,
      l2: null,
      head,
    };
  }
  const l2 = hypot(mean, std) * Math.sqrt(count);
  return { nan, posInf, negInf, zeros, min, max, mean, std, l2, head };
}
