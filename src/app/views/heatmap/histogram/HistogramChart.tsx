import { brushX, max, scaleLinear, select, sum, type D3BrushEvent } from 'd3';
import { useEffect, useEffectEvent, useMemo, useRef, useState, type ReactNode } from 'react';
import type { Histogram } from '../../../../model/portrait';
import { formatCount, formatValue } from '../../../../model/wording';
import { useSize } from '../../../kit/canvas';
import { Hint } from '../../../kit/panels';
import { magnitudeBars, valueBars } from './bars';
import styles from './Histogram.module.css';

type Interval = readonly [low: number, high: number];

export interface ChartOptions {
  /** The values are integers, so a bar ends one short of where the next begins. */
  readonly isWhole?: boolean;
  readonly logCounts?: boolean;
  /** Magnitudes, by powers of two, in place of values. */
  readonly logValues?: boolean;
  readonly brushed?: Interval | null;
  readonly onBrush?: (interval: Interval | null) => void;
}

const HEIGHT = 68;
/** A bar of one value among a billion still shows. */
const MIN_BAR = 1.5;
const FEW_BARS = 4;

export function HistogramChart({
  histogram,
  isWhole,
  logCounts,
  logValues = false,
  brushed,
  onBrush,
}: { histogram: Histogram } & ChartOptions): ReactNode {
  const [measure, { width }] = useSize();
  const [hovered, setHovered] = useState<number | null>(null);
  const { counts, valueAt, shareOf, tails } = useMemo(
    () => (logValues ? magnitudeBars(histogram) : valueBars(histogram, { whole: logCounts })),
    [histogram, logValues, logCounts],
  );
  const x = scaleLinear([0, width]).clamp(true);
  const brushLayer = useRef<SVGGElement>(null);
  const [left, right] = brushed?.map((value) => x(shareOf(value)) || 0) ?? [0, 0];
  const isBrushable = onBrush !== undefined && valueAt(0) < valueAt(1);

  const onEnd = useEffectEvent(({ selection, sourceEvent }: D3BrushEvent<unknown>) => {
    if (!sourceEvent) return;
    const [low, high] = (selection as [number, number] | null)?.map((pixel) =>
      valueAt(x.invert(pixel)),
    ) ?? [0, 0];
    const digits = 3 + Math.max(0, Math.ceil(Math.log10(Math.abs(high!) / (high! - low!))));
    const round = (value: number): number => Number(value.toPrecision(Math.min(17, digits)));
    onBrush?.(low! < high! ? [round(low!), round(high!)] : null);
  });
  useEffect(() => {
    if (!brushLayer.current) return;
    const brush = brushX()
      .extent([
        [0, 0],
        [width, HEIGHT],
      ])
      .on('end', (event: D3BrushEvent<unknown>) => onEnd(event));
    brush.move(select(brushLayer.current).call(brush), left! < right! ? [left!, right!] : null);
  }, [width, left, right, isBrushable]);

  if (counts.length === 0) return <Hint>All finite values are zero.</Hint>;
  const lift = logCounts ? Math.log1p : Number;
  const tallest = lift(max(counts) ?? 1);
  const pitch = width / counts.length;
  const barWidth = Math.min(48, pitch > 3 ? pitch - 1 : pitch);
  const edge = (bar: number): string => formatValue(valueAt(bar / counts.length), 3);
  const end = (bar: number): string =>
    isWhole && !logValues && valueAt(0) < valueAt(1)
      ? formatValue(Math.round(valueAt(bar / counts.length)) - 1, 3)
      : edge(bar);
  const zero = logValues ? NaN : shareOf(0);
  const isConstant = valueAt(0) === valueAt(1);
  const isSqueezed = tails.some(Boolean) && counts.filter(Boolean).length <= FEW_BARS;
  return (
    <figure ref={measure} className={styles.chart}>
      <svg
        width={width}
        height={HEIGHT}
        role="img"
        aria-label={`Histogram of ${formatCount(sum(counts))} ${logValues ? 'magnitudes' : 'values'}, from ${edge(0)} to ${end(counts.length)}`}
        onPointerMove={({ clientX, currentTarget }) =>
          setHovered(Math.floor((clientX - currentTarget.getBoundingClientRect().left) / pitch))
        }
        onPointerLeave={() => setHovered(null)}
      >
        {counts.map((count, bar) => {
          const height = count > 0 ? Math.max(MIN_BAR, (HEIGHT * lift(count)) / tallest) : 0;
          const from = (bar + 0.5) * pitch - barWidth / 2;
          return (
            <rect
              key={bar}
              x={from}
              y={HEIGHT - height}
              width={barWidth}
              height={height}
              rx={Math.min(1, barWidth / 4)}
              data-hovered={bar === hovered}
            />
          );
        })}
        {isBrushable && <g ref={brushLayer} className={styles.brush} />}
      </svg>
      <figcaption>
        {hovered !== null && hovered in counts ? (
          <>
            <span>{[...new Set([edge(hovered), end(hovered + 1)])].join(' … ')}</span>
            <strong>{formatCount(counts[hovered]!)}</strong>
          </>
        ) : isConstant ? (
          <span className={styles.inner} style={{ left: '50%' }}>
            {edge(0)}
          </span>
        ) : (
          <>
            <span>{edge(0)}</span>
            {zero > 0.28 && zero < 0.72 && (
              <span className={styles.inner} style={{ left: `${zero * 100}%` }}>
                0
              </span>
            )}
            <span>{end(counts.length)}</span>
          </>
        )}
      </figcaption>
      {tails.some(Boolean) && (
        <p className={styles.tails} title="With log y, the histogram shows the whole range.">
          <span>{tails[0] > 0 && `← ${formatCount(tails[0])} below`}</span>
          <span>{tails[1] > 0 && `${formatCount(tails[1])} above →`}</span>
        </p>
      )}
      {isSqueezed && (
        <Hint>Outliers squeeze the rest into a few bars. With log x, their spread shows.</Hint>
      )}
    </figure>
  );
}
