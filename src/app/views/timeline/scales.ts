import { extent, min, scaleLinear, scaleLog, type ScaleContinuousNumeric } from 'd3';
import { formatValue } from '../../../model/wording';
import type { Range } from './axis';
import type { Point } from './trace';

export type Scale = ScaleContinuousNumeric<number, number>;

/** Past this ratio of largest to smallest, a linear scale would flatten all but the peak. */
const LOG_RATIO = 20;

export const valuesIn = (points: readonly Point[], [low, high]: Range): number[] => {
  const inside = points.filter(([place]) => place >= low && place <= high);
  return (inside.length > 0 ? inside : points).map(([, value]) => value);
};

/** Over the finite values; undefined where there are none. */
export function scaleFor(
  values: readonly number[],
  range: readonly [number, number],
  mode: 'auto' | 'linear' | 'log' = 'auto',
): Scale | undefined {
  const finite = values.filter(Number.isFinite);
  const [low, high] = extent(finite);
  if (low === undefined) return undefined;
  const least = min(finite.filter((value) => value > 0));
  const isLog = mode === 'log' || (mode === 'auto' && low > 0 && high / low > LOG_RATIO);
  return isLog && least ? scaleLog([least, high], range) : scaleLinear([low, high], range);
}

/** The ends of a scale, each with the fewest digits that tell it from the other. */
export function endsOf(scale: Scale): [value: number, text: string][] {
  const [low, high] = scale.domain() as [number, number];
  if (low === high) return [[low, formatValue(low, 2)]];
  let digits = 2;
  while (digits < 17 && formatValue(low, digits) === formatValue(high, digits)) digits++;
  return [low, high].map((end) => [end, formatValue(end, digits)]);
}
