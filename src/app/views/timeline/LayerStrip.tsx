import { greatest, group, least, max, min, scaleLinear } from 'd3';
import {
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
  type KeyboardEvent,
  type MouseEvent,
  type ReactNode,
} from 'react';
import { clamp } from '../../../model/clamp';
import { layerCurveOf, type Series } from '../../../model/series';
import { formatCount, plural } from '../../../model/wording';
import { beginFrame } from '../../kit/canvas';
import { Select } from '../../kit/controls';
import { usePalette } from '../../kit/palette';
import { textParam } from '../../state/param-kinds';
import { useParam } from '../../state/params';
import { Tip } from '../changes/Tip';
import type { Range } from './axis';
import { Cursors } from './Cursors';
import { CURVE_SCALE, curveOf, readingOf, type Curve } from './curves';
import type { Steps } from './CurveStrip';
import { markByKey, markStep } from './marking';
import { GUTTER, heightOf, paintCurve, paintEnds, stepUnder } from './paint-curve';
import { scaleFor, valuesIn, type Scale } from './scales';
import styles from './Timeline.module.css';
import { pointAt } from './trace';

const METRIC = textParam('layerMetric', null);
const TITLES = new Map([
  ['grad_norm', 'Gradient norm'],
  ['update_ratio', 'Update / weights, sampled'],
  ['max_activation', 'Largest activation'],
  ['max_attention_logit', 'Largest attention logit'],
]);
const [HEIGHT, MARGIN] = [64, 8];

interface LayerStripProps {
  /** The flight recorder's series, in the model's order. */
  readonly all: readonly Series[];
  readonly width: number;
  /** Absent where the checkpoints count otherwise, so that it has an axis of its own. */
  readonly shared?: { readonly x: Scale; readonly steps: Steps };
}

function titleOf(series: Series): string {
  const { metric, rank } = layerCurveOf(series.name)!;
  return `${TITLES.get(metric) ?? metric}${rank ? `, rank ${rank}` : ''}`;
}

const layerOf = ({ series }: Curve): string => layerCurveOf(series.name)!.layer;
const valueAt = ({ series }: Curve, step: number): number =>
  series.values[pointAt(series, step) ?? -1] ?? -Infinity;

/** One measure of every layer, as a line each. The one under the pointer, or the highest, is named. */
export function LayerStrip({ all, width, shared }: LayerStripProps): ReactNode {
  const palette = usePalette();
  const canvas = useRef<HTMLCanvasElement>(null);
  const [mode] = useParam(CURVE_SCALE);
  const [chosen, choose] = useParam(METRIC);
  const [hover, setHover] = useState<{ step: number; x: number; y: number }>();
  const [picked, pick] = useState<string>();
  const metrics = useMemo(() => group(all, titleOf), [all]);
  const title = chosen !== null && metrics.has(chosen) ? chosen : titleOf(all[0]!);
  const sharedX = shared?.x;
  const { x, y, curves } = useMemo(() => {
    const layers = metrics.get(title)!;
    const own = [min(layers, (it) => it.steps[0])!, max(layers, (it) => it.steps.at(-1))!];
    const scale = sharedX ?? scaleLinear(own, [GUTTER, width - GUTTER]);
    const range = scale.domain() as unknown as Range;
    const drawn = layers.map((series) => curveOf(series, range, width - 2 * GUTTER, 0));
    const values = valuesIn(
      drawn.flatMap(({ points }) => points),
      range,
    );
    return { x: scale, y: scaleFor(values, [HEIGHT - MARGIN, MARGIN], mode), curves: drawn };
  }, [metrics, title, sharedX, width, mode]);

  const { steps } = curves[0]!.series;
  const resting = shared?.steps.marked ?? shared?.steps.selected ?? Infinity;
  const step = hover?.step ?? clamp(resting, steps[0]!, steps.at(-1)!);
  const curve =
    curves.find((it) => layerOf(it) === picked) ??
    greatest(curves, (it) => valueAt(it, step)) ??
    curves[0]!;

  useLayoutEffect(() => {
    const context = beginFrame(canvas.current, { width, height: HEIGHT });
    if (!context) return;
    const plot = { context, palette, x };
    paintEnds(plot, y, GUTTER - 9, 'right', palette.muted);
    context.save();
    context.beginPath();
    context.rect(GUTTER - 7, 0, width - 2 * GUTTER + 14, HEIGHT);
    context.clip();
    context.fillStyle = palette.line;
    context.fillRect(GUTTER, 0, width - 2 * GUTTER, 1);
    for (const each of curves) paintCurve(plot, each, y, MARGIN, { colour: palette.lineStrong });
    paintCurve(plot, curve, y, MARGIN, { colour: palette.accent });
    context.restore();
  }, [curves, curve, x, y, width, palette]);

  function point({ currentTarget, clientX, clientY }: MouseEvent): void {
    const { left, top } = currentTarget.getBoundingClientRect();
    const at = stepUnder(curve, x, y, [clientX - left, clientY - top]);
    if (at === undefined || !y) return;
    const nearest = least(curves, (it) => Math.abs(heightOf(y, valueAt(it, at)) + top - clientY));
    pick(layerOf(nearest ?? curve));
    setHover({ step: at, x: clientX, y: clientY });
  }

  function onKeyDown(event: KeyboardEvent): void {
    const by = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (by === undefined) return void markByKey(event, curve.series, step);
    event.preventDefault();
    pick(layerOf(curves[clamp(curves.indexOf(curve) + by, 0, curves.length - 1)]!));
  }

  const reading = readingOf(curve, step) ?? 'not logged';
  return (
    <div className={styles.strip}>
      <p>
        <Select
          label="Measure by layer"
          value={title}
          options={[...metrics.keys()].map((it) => [it, it])}
          onChange={choose}
        />
        <small>
          {plural(curves.length, 'layer')}
          {!shared && `, steps ${formatCount(steps[0]!)} to ${formatCount(steps.at(-1)!)}`}
          {picked === undefined && '. Highest:'}
        </small>
        <span title={layerOf(curve)}>{layerOf(curve)}</span>
        <b>{reading}</b>
      </p>
      <div
        className={styles.curve}
        role="slider"
        aria-label={`${title}, by layer`}
        aria-valuemin={steps[0]}
        aria-valuemax={steps.at(-1)}
        aria-valuenow={step}
        aria-valuetext={`${layerOf(curve)} at step ${formatCount(step)}: ${reading}`}
        tabIndex={0}
        onPointerMove={point}
        onPointerLeave={() => {
          setHover(undefined);
          pick(undefined);
        }}
        onClick={() => markStep(curve.series, step)}
        onKeyDown={onKeyDown}
      >
        <canvas ref={canvas} style={{ width, height: HEIGHT }} />
        <Cursors
          x={x}
          y={y}
          pointed={hover?.step ?? shared?.steps.pointed}
          marked={shared?.steps.marked}
        />
        {hover && (
          <Tip
            at={hover}
            title={`step ${formatCount(step)}`}
            lines={[`${layerOf(curve)} ${reading}`]}
          />
        )}
      </div>
    </div>
  );
}
