import { brushX, select as selectElement, type D3BrushEvent } from 'd3';
import { useEffect, useEffectEvent, useRef, type ReactNode } from 'react';
import type { Range } from './axis';
import { GUTTER } from './paint-curve';
import type { Scale } from './scales';
import styles from './Timeline.module.css';

const HEIGHT = 22;

interface StepBrushProps {
  readonly x: Scale;
  readonly width: number;
  /** What the ticks count, where they are steps. */
  readonly unit?: string;
  readonly ticks: readonly (readonly [place: number, text: string])[];
  readonly onBrush: (range: Range) => void;
}

/** The axis. Dragging along it narrows the timeline and the Changes view to those steps. */
export function StepBrush({ x, width, unit, ticks, onBrush }: StepBrushProps): ReactNode {
  const group = useRef<SVGGElement>(null);
  const onEnd = useEffectEvent(([left, right]: Range) =>
    onBrush([x.invert(left), x.invert(right)]),
  );
  useEffect(() => {
    if (!group.current || width <= 2 * GUTTER) return;
    const element = selectElement(group.current);
    const brush = brushX().extent([
      [GUTTER, 0],
      [width - GUTTER, HEIGHT],
    ]);
    brush.on('end', ({ selection }: D3BrushEvent<unknown>) => {
      if (!selection) return;
      brush.clear(element);
      onEnd(selection as [number, number]);
    });
    element.call(brush);
  }, [width]);
  const anchorOf = (place: number, text: string): 'start' | 'middle' | 'end' => {
    if (text.length * 3.2 < Math.min(x(place), width - x(place))) return 'middle';
    return x(place) < width / 2 ? 'start' : 'end';
  };
  return (
    <svg
      className={styles.axis}
      width={width}
      height={HEIGHT}
      role="img"
      aria-label={`Axis of ${unit ?? 'step'}s`}
    >
      <title>Drag along the axis to zoom in, or press [ and ] at the two ends</title>
      {unit && (
        <text x={10} y={15} fontStyle="italic">
          {unit}
        </text>
      )}
      {ticks.map(([place, text]) => (
        <text key={place} x={x(place)} y={15} textAnchor={anchorOf(place, text)}>
          {text}
        </text>
      ))}
      <g ref={group} />
    </svg>
  );
}
