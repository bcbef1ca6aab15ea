import { max, min, scaleLinear } from 'd3';
import { useLayoutEffect, useMemo, useRef, useState, type MouseEvent, type ReactNode } from 'react';
import type { Series } from '../../../model/series';
import { formatCount } from '../../../model/wording';
import { beginFrame } from '../../kit/canvas';
import { usePalette } from '../../kit/palette';
import { useParam } from '../../state/params';
import { MARKED_SERIES, MARKED_STEP } from '../../state/selection';
import { Tip } from '../changes/Tip';
import type { Range } from './axis';
import { Cursors } from './Cursors';
import { CURVE_SCALE, curveOf, readingOf, SMOOTHING } from './curves';
import { markByKey, markStep } from './marking';
import { GUTTER, paintCurve, paintEnds, stepUnder } from './paint-curve';
import { scaleFor, valuesIn, type Scale } from './scales';
import styles from './Timeline.module.css';

export interface Steps {
  /** Those of the selected checkpoint, of the pointer and of the mark. */
  readonly selected: number;
  readonly pointed?: number;
  readonly marked?: number;
}

interface CurveStripProps {
  /** One of each run that has it, the selected run's last. */
  readonly all: readonly Series[];
  readonly otherRun?: string;
  readonly width: number;
  /** Absent for a curve that counts otherwise than the checkpoints, and so has an axis of its own. */
  readonly shared?: { readonly x: Scale; readonly steps: Steps };
  readonly onPoint: (step: number | undefined) => void;
}

const MARGIN = 7;

/** A curve in a row of its own, beside its name and its value. */
export function CurveStrip(props: CurveStripProps): ReactNode {
  const { all, otherRun, width, shared, onPoint } = props;
  const isOfSelectedRun = otherRun === undefined;
  const series = all.at(-1)!;
  const palette = usePalette();
  const canvas = useRef<HTMLCanvasElement>(null);
  const [smoothing] = useParam(SMOOTHING);
  const [mode] = useParam(CURVE_SCALE);
  const [markedSeries] = useParam(MARKED_SERIES);
  const [markedStep] = useParam(MARKED_STEP);
  const [hover, setHover] = useState<{ step: number; x: number; y: number }>();
  const height = series.kind === 'loss' ? 56 : 32;
  const sharedX = shared?.x;
  const { x, y, curves } = useMemo(() => {
    const own = [min(all, (it) => it.steps[0])!, max(all, (it) => it.steps.at(-1))!];
    const scale = sharedX ?? scaleLinear(own, [GUTTER, width - GUTTER]);
    const range = scale.domain() as unknown as Range;
    const drawn = all.map((it) => curveOf(it, range, width - 2 * GUTTER, smoothing));
    // A warm-up starts near zero, and its shape is what one looks for.
    const isSchedule = series.kind === 'learning-rate' && mode === 'auto';
    const values = drawn.flatMap(({ points }) => valuesIn(points, range));
    return {
      x: scale,
      y: scaleFor(values, [height - MARGIN, MARGIN], isSchedule ? 'linear' : mode),
      curves: drawn,
    };
  }, [all, series, sharedX, width, height, smoothing, mode]);
  const curve = curves.at(-1)!;
  const selected = shared?.steps.selected;

  useLayoutEffect(() => {
    const context = beginFrame(canvas.current, { width, height });
    if (!context) return;
    const plot = { context, palette, x };
    paintEnds(plot, y, GUTTER - 9, 'right', palette.muted);
    context.save();
    context.beginPath();
    context.rect(GUTTER - 7, 0, width - 2 * GUTTER + 14, height);
    context.clip();
    context.fillStyle = palette.line;
    context.fillRect(GUTTER, 0, width - 2 * GUTTER, 1);
    for (const each of curves) {
      const colour = each === curve && isOfSelectedRun ? palette.text : palette.lineStrong;
      paintCurve(plot, each, y, MARGIN, { colour, hasDots: each.series.source === 'checkpoints' });
    }
    context.fillStyle = palette.accent;
    if (selected !== undefined) context.fillRect(x(selected) - 0.5, 0, 1, height);
    context.restore();
  }, [curves, curve, x, y, width, height, palette, selected, isOfSelectedRun]);

  const stepOf = ({ currentTarget, clientX, clientY }: MouseEvent): number | undefined => {
    const { left, top } = currentTarget.getBoundingClientRect();
    return stepUnder(curve, x, y, [clientX - left, clientY - top]);
  };
  function point(event?: MouseEvent): void {
    const step = event && stepOf(event);
    setHover(step === undefined ? undefined : { step, x: event!.clientX, y: event!.clientY });
    if (shared) onPoint(step);
  }

  const isMarked = markedSeries === series.name;
  const marked = shared ? shared.steps.marked : isMarked ? (markedStep ?? undefined) : undefined;
  const pointed = shared ? shared.steps.pointed : hover?.step;
  const resting = marked ?? selected ?? series.steps.at(-1)!;
  const [first, last] = x.domain() as [number, number];
  const stepText = (step: number): string => `${series.unit} ${formatCount(step)}`;
  return (
    <div className={styles.strip} data-marked={isMarked}>
      <p>
        <span title={series.name}>{series.name}</span>
        <b>{readingOf(curve, pointed ?? resting)}</b>
        {!isOfSelectedRun && <small>in {otherRun}</small>}
        {!shared && (
          <small>
            on its own axis: {series.unit}s {formatCount(first)} to {formatCount(last)}
          </small>
        )}
      </p>
      <div
        className={styles.curve}
        role="slider"
        aria-label={`Curve of ${series.name}`}
        aria-valuemin={series.steps[0]}
        aria-valuemax={series.steps.at(-1)}
        aria-valuenow={resting}
        aria-valuetext={`${stepText(resting)}: ${readingOf(curve, resting) ?? 'not logged'}`}
        tabIndex={0}
        onPointerMove={point}
        onPointerLeave={() => point()}
        onClick={(event) => markStep(series, stepOf(event))}
        onKeyDown={(event) => markByKey(event, series, resting)}
      >
        <canvas ref={canvas} style={{ width, height }} />
        <Cursors {...{ x, y, pointed, marked }} curve={isMarked ? curve : undefined} />
        {hover && (
          <Tip
            at={hover}
            title={stepText(hover.step)}
            lines={[`${series.name} ${readingOf(curve, hover.step)}`]}
          />
        )}
      </div>
    </div>
  );
}
