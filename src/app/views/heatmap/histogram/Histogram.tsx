import type { ReactNode } from 'react';
import { Button } from '../../../kit/controls';
import { Hint } from '../../../kit/panels';
import styles from './Histogram.module.css';
import { HistogramChart, type ChartOptions } from './HistogramChart';
import type { Counted } from './use-histogram';

export function CountedHistogram({
  counted,
  ...options
}: { counted: Counted } & ChartOptions): ReactNode {
  const { histogram, isStale, isCounting, error, offer, allow } = counted;
  if (error) return <Hint>{error}</Hint>;
  if (offer) return <Button onClick={allow}>{offer}</Button>;
  if (!histogram)
    return isCounting ? (
      <p className={styles.waiting}>Counting…</p>
    ) : (
      <Hint>No histogram was stored.</Hint>
    );
  if (histogram.counts.length === 0) return <Hint>No value is finite.</Hint>;
  return (
    <div className={styles.counted} aria-busy={isStale}>
      <HistogramChart histogram={histogram} {...options} />
    </div>
  );
}
