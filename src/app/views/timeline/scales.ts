import { extent, scaleLinear, scaleLog, type ScaleContinuousNumeric } from 'd3';
import { formatValue } from '../../../model/wording';

export type Scale = ScaleContinuousNumeric<number, number>;

/** Past this ratio of largest to smallest, a linear scale would flatten all but the peak. */
const LOG_RATIO = 20;

/** Over the finite values; undefined where there are none. */
export function scaleFor(
  values: readonly number[],
  range: readonly [number, number],
): Scale | undefined {
  const [low, high] = extent(values.filter(Number.isFinite));
  if (low === undefined) return undefined;
  return (low > 0 && high / low > LOG_RATIO ? scaleLog() : scaleLinear())
    .domain([low, high])
    .range(range);
}

/** The ends of a scale, each with the fewest digits that tell it from the other. */
export function endsOf(scale: Scale): [value: number, text: string][] {
  const [low, high] = scale.domain() as [number, number];
  if (low === high) return [[low, formatValue(low, 2)]];
  let digits = 2;
  while (digits < 17 && formatValue(low, digits) === formatValue(high, digits)) digits++;
  return [low, high].map((end) => [end, formatValue(end, digits)]);
}
