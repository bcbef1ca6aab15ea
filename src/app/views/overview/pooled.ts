import { nonFiniteCount, statisticsOf, type Measurements } from '../../../model/measurements';
import { countOf, type Tensor } from '../../../model/tensor';
import { formatShare, formatValue } from '../../../model/wording';

export const STATISTICS = {
  rms: { title: 'RMS', isShare: false },
  largest: { title: 'Largest magnitude', isShare: false },
  std: { title: 'Standard deviation', isShare: false },
  zeros: { title: 'Share of zeros', isShare: true },
} as const;

export type Statistic = keyof typeof STATISTICS;

export const formatStatistic = (statistic: Statistic, value: number): string =>
  STATISTICS[statistic].isShare ? formatShare(value) : formatValue(value, 3);

/** A statistic of the finite values of many tensors together; undefined until one is measured. */
export function pooled(
  statistic: Statistic,
  tensors: readonly Tensor[],
  measurements: Measurements,
): number | undefined {
  let [count, mean, spread, zeros, largest] = [0, 0, 0, 0, 0];
  for (const tensor of tensors) {
    const own = statisticsOf(measurements, tensor);
    if (!own || own.mean === null) continue;
    const added = countOf(tensor.shape) - nonFiniteCount(own);
    const gap = own.mean - mean;
    spread += added * (own.std ?? 0) ** 2 + (gap ** 2 * count * added) / (count + added);
    count += added;
    mean += (gap * added) / count;
    zeros += own.zeros;
    largest = Math.max(largest, -(own.min ?? 0), own.max ?? 0);
  }
  if (count === 0) return undefined;
  const std = Math.sqrt(spread / count);
  return { rms: Math.hypot(mean, std), largest, std, zeros: zeros / count }[statistic];
}
