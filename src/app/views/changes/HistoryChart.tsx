import { leastIndex, type ScaleContinuousNumeric } from 'd3';
import type { ReactNode } from 'react';
import type { Checkpoint } from '../../../model/checkpoint';
import type { Statistics } from '../../../model/measurements';
import { formatValue } from '../../../model/wording';
import { select } from '../../state/selection';
import styles from './TensorHistory.module.css';

/** A tensor at one checkpoint, and where across the chart that lies. */
export interface Moment {
  readonly checkpoint: Checkpoint;
  readonly x: number;
  readonly statistics: Statistics | undefined;
}

interface HistoryChartProps {
  readonly label: string;
  readonly width: number;
  readonly y: ScaleContinuousNumeric<number, number>;
  readonly moments: readonly Moment[];
  readonly selected: number;
  readonly children: ReactNode;
}

/** Room at the left for the figures, and above and below for half their height. */
export const [LEFT, EDGE] = [46, 7];

/** The frame of a chart over a run: its ends, the checkpoints with NaN, and the selected one. */
export function HistoryChart({
  label,
  width,
  y,
  moments,
  selected,
  children,
}: HistoryChartProps): ReactNode {
  const height = y.range()[0]! + EDGE;
  const ends = [...new Set(y.domain())];
  const digits =
    [3, 4, 5].find(
      (count) => new Set(ends.map((end) => formatValue(end, count))).size === ends.length,
    ) ?? 6;
  const spoiled = moments.filter(({ statistics }) => statistics?.nan);
  return (
    <svg
      className={styles.chart}
      width={width}
      height={height}
      role="img"
      aria-label={`${label}, between ${ends.map((end) => formatValue(end, digits)).join(' and ')}`}
      onPointerDown={({ clientX, currentTarget }) => {
        const at = clientX - currentTarget.getBoundingClientRect().left;
        select({
          checkpoint: moments[leastIndex(moments, ({ x }) => Math.abs(x - at))!]?.checkpoint.id,
        });
      }}
    >
      {ends.map((end) => (
        <g key={end} transform={`translate(0 ${y(end)})`}>
          <text x={LEFT - 6}>{formatValue(end, digits)}</text>
          <line x1={LEFT} x2={width} className={styles.rule} />
        </g>
      ))}
      <path className={styles.cursor} d={`M${moments[selected]?.x ?? 0} 0v${height}`} />
      {children}
      <path
        className={styles.nan}
        d={spoiled.map(({ x }) => `M${x - 2.5} ${height / 2 - 2.5}l5 5m0 -5l-5 5`).join('')}
      />
    </svg>
  );
}
