import { statisticsOf, type MeasurementTables } from '../model/measurements';
import type { Tensor } from '../model/tensor';
import { formatValue, formatCount } from '../model/wording';

const LARGEST: Readonly<Record<string, number>> = {
  f8e4m3: 448,
  f8e4m3fnuz: 240,
  f8e5m2: 57_344,
  f8e5m2fnuz: 57_344,
  f16: 65_504,
  bf16: 2 ** 128 - 2 ** 120,
  f32: 2 ** 128 - 2 ** 104,
};

/** Says so where `before` holds a value that the type of `after` cannot. */
export function overflowText(
  before: Tensor,
  after: Tensor,
  measurements: MeasurementTables,
): string | undefined {
  const limit = LARGEST[after.dtype];
  const statistics = before.dtype === after.dtype ? undefined : statisticsOf(measurements, before);
  const largest = Math.max(-(statistics?.min ?? 0), statistics?.max ?? 0);
  if (limit === undefined || largest <= limit) return undefined;
  return `the cast to ${after.dtype} overflowed: ${formatValue(largest, 3)} is beyond its limit of ${limit < 1e6 ? formatCount(limit) : formatValue(limit, 3)}`;
}
