import { max, pairs, scaleLinear, sum } from 'd3';
import { useMemo, type ReactNode } from 'react';
import { placeName } from '../../../compare/places';
import type { Run } from '../../../model/checkpoint';
import { formatValue } from '../../../model/wording';
import { writeParam } from '../../state/params';
import { select, useSelection } from '../../state/selection';
import { useSnapshot } from '../../state/session';
import { useSize } from '../../kit/canvas';
import { STEPS, useAxis, type Axis, type Range } from './axis';
import { BYTE_KINDS, bytesOf, isBare, laneOf, type Lane } from './lane';
import { BYTES_BAND, FOOT, GUTTER, PLOT_TOP } from './paint-lane';
import { RunLane } from './RunLane';
import { scaleFor, type Scale } from './scales';
import { StepBrush } from './StepBrush';
import styles from './Timeline.module.css';
import { Transport } from './Transport';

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
  const allFit = pairs(own).every(([left, right]) => x(right) - x(left) >= room);
  const count = Math.max(1, Math.min(10, (x(high) - x(low)) / (1.6 * room)));
  const places = allFit ? own : x.ticks(count).filter(Number.isInteger);
  return places.map((place) => [place, textAt(place)]);
}

function Legend({ lanes }: { lanes: readonly Lane[] }): ReactNode {
  const stops = lanes.flatMap((lane) => lane.stops);
  const entries = {
    loss: lanes.some(({ loss }) => loss.length > 0) && 'loss',
    movement: lanes.some(({ movement }) => movement.some(([, relL2]) => relL2)) && 'relative L2',
    ...Object.fromEntries(
      BYTE_KINDS.map((kind) => [
        kind,
        stops.some(({ tally }) => bytesOf(tally, kind) > 0) && `bytes ${kind}`,
      ]),
    ),
    full: stops.some(({ checkpoint }) => checkpoint.entry?.deltaFrom === null) && 'full',
    arc: lanes.some(({ arcs }) => arcs.length > 0) && 'recorded delta',
  };
  return (
    <ul className={styles.legend} aria-label="Legend of the timeline">
      {Object.entries(entries).map(
        ([kind, text]) =>
          text && (
            <li key={kind} data-kind={kind}>
              {text}
            </li>
          ),
      )}
    </ul>
  );
}

function Strip(): ReactNode {
  const { run, checkpoint, index } = useSelection();
  const catalog = useSnapshot((snapshot) => snapshot.catalog);
  const tracks = useSnapshot((snapshot) => snapshot.tracks);
  const measurements = useSnapshot((snapshot) => snapshot.measurements);
  const marks = useSnapshot(({ diagnosis }) => diagnosis.marks);
  const {
    axis,
    shown: [low, high],
  } = useAxis();
  const [sizeRef, { width }] = useSize();
  const lanes = useMemo(
    () => catalog.runs.map((each) => laneOf({ catalog, tracks, measurements }, marks, each, axis)),
    [catalog, tracks, measurements, marks, axis],
  );

  const scene = useMemo(() => {
    const isPair = lanes.length === 1 && lanes[0]!.stops.length === 2 && lanes[0]!.loss.length <= 2;
    const height = lanes.every(isBare) ? 48 : lanes.length === 1 && !isPair ? 120 : 92;
    const valuesOf = (curve: 'loss' | 'movement'): number[] =>
      lanes.flatMap((lane) =>
        lane[curve].filter(([place]) => place >= low && place <= high).map(([, value]) => value),
      );
    const range = [height - FOOT - BYTES_BAND - 6, PLOT_TOP] as const;
    const stops = lanes.flatMap((lane) => lane.stops);
    return {
      width,
      height,
      x: scaleLinear([low, high], [GUTTER, width - GUTTER]),
      loss: scaleFor(valuesOf('loss'), range),
      movement: scaleFor(valuesOf('movement'), range),
      mostBytes: max(stops, ({ tally }) => sum(BYTE_KINDS, (kind) => bytesOf(tally, kind))) ?? 0,
    };
  }, [lanes, width, low, high]);

  function onBrush([from, to]: Range): void {
    const range = [Math.floor(from), Math.ceil(to)] as const;
    const isInside = (place: number): boolean => place >= range[0] && place <= range[1];
    const first = lanes
      .find((lane) => lane.run === run)
      ?.stops.find(({ place }) => isInside(place));
    if (!first || range[0] === range[1]) return;
    writeParam(STEPS, range);
    if (!isInside(axis.placeOf(checkpoint, index))) select({ checkpoint: first.checkpoint.id });
  }

  return (
    <section className={styles.timeline} aria-label="Timeline">
      <div className={styles.side}>
        <h2 title={checkpoint.label}>
          <span data-stepped={axis.isBySteps}>{placeName(run, checkpoint)}</span>
          {checkpoint.loss !== null && <small>loss {formatValue(checkpoint.loss, 3)}</small>}
        </h2>
        <Legend lanes={lanes} />
        <Transport />
      </div>
      <div className={styles.plot}>
        <div ref={sizeRef} className={styles.lanes}>
          {lanes.map((lane, at) => (
            <RunLane
              key={at}
              lane={lane}
              scene={scene}
              selected={lane.run === run ? index : -1}
              isNamed={lanes.length > 1}
            />
          ))}
        </div>
        <StepBrush
          x={scene.x}
          width={width}
          ticks={ticksOf(axis, run, scene.x)}
          onBrush={onBrush}
        />
      </div>
    </section>
  );
}

export default function Timeline(): ReactNode {
  const hasSeries = useSnapshot(({ catalog }) =>
    catalog.runs.some(({ checkpoints }) => checkpoints.length > 1),
  );
  return hasSeries ? <Strip /> : null;
}
