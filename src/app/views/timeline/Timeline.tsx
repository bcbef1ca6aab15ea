import { max, pairs, scaleLinear, sum } from 'd3';
import { X } from 'lucide-react';
import { useMemo, useState, type ReactNode } from 'react';
import { placeName } from '../../../compare/places';
import { hostOf, hostsOf } from '../../../compare/recorded-steps';
import type { Run } from '../../../model/checkpoint';
import { layerCurveOf } from '../../../model/series';
import { formatCount, formatValue } from '../../../model/wording';
import { useParam, writeParam } from '../../state/params';
import { MARKED_SERIES, MARKED_STEP, select, useSelection } from '../../state/selection';
import { useSnapshot } from '../../state/session';
import { useSize } from '../../kit/canvas';
import { STEPS, useAxis, type Axis, type Range } from './axis';
import { CurveMenu } from './CurveMenu';
import { CURVE_SCALE, curveOf, SMOOTHING } from './curves';
import { CurveStrip } from './CurveStrip';
import { BYTE_KINDS, bytesOf, isBare, laneOf } from './lane';
import { LayerStrip } from './LayerStrip';
import { Legend } from './Legend';
import { markStep } from './marking';
import { GUTTER } from './paint-curve';
import { BYTES_BAND, FOOT, PLOT_TOP } from './paint-lane';
import { RecordedSteps } from './RecordedSteps';
import { RunLane } from './RunLane';
import { scaleFor, valuesIn, type Scale } from './scales';
import { StepBrush } from './StepBrush';
import styles from './Timeline.module.css';
import { Transport } from './Transport';
import { useCurves } from './use-curves';

const CHARACTER_WIDTH = 6.5;
const MAX_LABEL_LENGTH = 32;

/** The checkpoints themselves where all their names fit, and else round steps. */
function ticksOf({ isBySteps, stepText, placeOf }: Axis, run: Run, x: Scale): [number, string][] {
  const labelAt = (place: number): string => {
    const label = run.checkpoints[place]?.label ?? '';
    return label.length > MAX_LABEL_LENGTH ? `…${label.slice(-MAX_LABEL_LENGTH)}` : label;
  };
  const textAt = isBySteps ? stepText : labelAt;
  const [low, high] = x.domain() as [number, number];
  const own = run.checkpoints.map(placeOf).filter((place) => place >= low && place <= high);
  const room =
    (max([...own, Math.round(high)], (place) => textAt(place).length) ?? 0) * CHARACTER_WIDTH + 24;
  const allFit =
    own.length > 1 &&
    x(own.at(-1)!) - x(own[0]!) > (x(high) - x(low)) / 2 &&
    pairs(own).every(([left, right]) => x(right) - x(left) >= room);
  const count = Math.max(1, Math.min(10, (x(high) - x(low)) / (1.6 * room)));
  const places = allFit ? own : x.ticks(count).filter(Number.isInteger);
  return places.map((place) => [place, textAt(place)]);
}

function Strip(): ReactNode {
  const { run: own, checkpoint, index } = useSelection();
  const catalog = useSnapshot((snapshot) => snapshot.catalog);
  const run = hostOf(catalog, own);
  const tracks = useSnapshot((snapshot) => snapshot.tracks);
  const measurements = useSnapshot((snapshot) => snapshot.measurements);
  const marks = useSnapshot(({ diagnosis }) => diagnosis.marks);
  const {
    axis,
    shown: [low, high],
  } = useAxis();
  const [sizeRef, { width }] = useSize();
  const { all, shown, losses, strips } = useCurves(run, axis);
  const [smoothing] = useParam(SMOOTHING);
  const [mode] = useParam(CURVE_SCALE);
  const [markedName] = useParam(MARKED_SERIES);
  const [markedStep] = useParam(MARKED_STEP);
  const [pointed, setPointed] = useState<number>();
  const lanes = useMemo(
    () =>
      [...hostsOf(catalog).keys()].map((each) => {
        const curves = losses
          .get(each)!
          .map((series) => curveOf(series, [low, high], width - 2 * GUTTER, smoothing));
        return laneOf({ catalog, tracks, measurements }, marks, each, axis, curves);
      }),
    [catalog, tracks, measurements, marks, axis, losses, low, high, width, smoothing],
  );
  const layers = useMemo(
    () => (run.series ?? []).filter(({ name, steps }) => layerCurveOf(name) && steps.length > 0),
    [run],
  );
  const lane = lanes.find((it) => it.run === run)!;

  const x = useMemo(() => scaleLinear([low, high], [GUTTER, width - GUTTER]), [low, high, width]);
  const scene = useMemo(() => {
    const points = lanes.flatMap((it) => [it.stored, ...it.losses.map((curve) => curve.points)]);
    const isPair = lanes.length === 1 && lanes[0]!.stops.length === 2 && points.flat().length <= 2;
    const height = lanes.every(isBare) ? 48 : lanes.length === 1 && !isPair ? 120 : 92;
    const range = [height - FOOT - BYTES_BAND - 6, PLOT_TOP] as const;
    const stops = lanes.flatMap((it) => it.stops);
    return {
      width,
      height,
      x,
      loss: scaleFor(valuesIn(points.flat(), [low, high]), range, mode),
      movement: scaleFor(
        valuesIn(
          lanes.flatMap((it) => it.movement),
          [low, high],
        ),
        range,
      ),
      mostBytes: max(stops, ({ tally }) => sum(BYTE_KINDS, (kind) => bytesOf(tally, kind))) ?? 0,
    };
  }, [lanes, width, low, high, x, mode]);

  const markedSeries = all.find(({ name }) => name === markedName);
  const isMarkOnAxis = markedSeries ? axis.holds(markedSeries) : axis.isBySteps;
  const steps = {
    selected: axis.placeOf(checkpoint, index),
    pointed,
    marked: isMarkOnAxis ? (markedStep ?? undefined) : undefined,
  };

  function onBrush([from, to]: Range): void {
    const range = [Math.floor(from), Math.ceil(to)] as const;
    const isInside = (place: number): boolean => place >= range[0] && place <= range[1];
    const first = lane.stops.find(({ place }) => isInside(place));
    if ((!first && shown.length === 0) || range[0] === range[1]) return;
    writeParam(STEPS, range);
    if (first && !isInside(steps.selected)) select({ checkpoint: first.checkpoint.id });
  }

  return (
    <section className={styles.timeline} aria-label="Timeline">
      <div className={styles.side}>
        <h2 title={checkpoint.label}>
          <span data-stepped={axis.isBySteps}>{placeName(own, checkpoint)}</span>
          {checkpoint.loss !== null && lane.losses.length === 0 && markedStep === null && (
            <small>loss {formatValue(checkpoint.loss, 3)}</small>
          )}
          {markedStep !== null && (
            <button type="button" title="Take the mark away" onClick={() => markStep(null)}>
              at {markedSeries?.unit ?? axis.unit} {formatCount(markedStep)} <X size={11} />
            </button>
          )}
        </h2>
        <Legend
          lanes={lanes}
          lane={lane}
          step={pointed ?? steps.marked ?? steps.selected}
          smoothing={smoothing}
        />
        <Transport>{all.length > 0 && <CurveMenu all={all} shown={shown} />}</Transport>
      </div>
      <div ref={sizeRef} className={styles.lanes}>
        {lanes.map((each, at) => (
          <div key={at}>
            <RecordedSteps
              steps={[each.run, ...hostsOf(catalog).get(each.run)!]}
              selected={checkpoint}
              axis={axis}
              x={x}
            />
            <RunLane
              lane={each}
              scene={scene}
              selected={each.run === own ? index : -1}
              isNamed={lanes.length > 1}
              steps={steps}
              onPoint={setPointed}
            />
          </div>
        ))}
      </div>
      {strips.length + layers.length > 0 && (
        <div className={`${styles.strips} shaded-ends`}>
          {strips.map((strip) => {
            const series = strip.all.at(-1)!;
            return (
              <CurveStrip
                key={`${series.unit} ${series.name}`}
                {...strip}
                width={width}
                shared={axis.holds(series) ? { x, steps } : undefined}
                onPoint={setPointed}
              />
            );
          })}
          {layers[0] && (
            <LayerStrip
              all={layers}
              width={width}
              shared={axis.holds(layers[0]) ? { x, steps } : undefined}
            />
          )}
        </div>
      )}
      <StepBrush
        x={x}
        width={width}
        unit={axis.isBySteps ? axis.unit : undefined}
        ticks={ticksOf(axis, run, x)}
        onBrush={onBrush}
      />
    </section>
  );
}

export default function Timeline(): ReactNode {
  const hasSeries = useSnapshot(({ catalog }) =>
    catalog.runs.some(
      ({ checkpoints, series }) =>
        checkpoints.length > 1 ||
        series?.some(({ steps }) => steps.length > 1) ||
        (checkpoints[0]?.incident && catalog.runs.length > 1),
    ),
  );
  return hasSeries ? <Strip /> : null;
}
