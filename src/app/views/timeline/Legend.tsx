import type { ReactNode } from 'react';
import { readingOf } from './curves';
import { BYTE_KINDS, bytesOf, type Lane } from './lane';
import styles from './Timeline.module.css';

interface LegendProps {
  readonly lanes: readonly Lane[];
  /** The selected run's, whose curves are read at `step`. */
  readonly lane: Lane;
  readonly step: number;
  readonly smoothing: number;
}

export function Legend({ lanes, lane, step, smoothing }: LegendProps): ReactNode {
  const stops = lanes.flatMap((it) => it.stops);
  const entries = {
    stored: lanes.some(({ stored }) => stored.length > 0) && 'loss',
    movement: lanes.some(({ movement }) => movement.some(([, relL2]) => relL2)) && 'relative L2',
    ...Object.fromEntries(
      BYTE_KINDS.map((kind) => [
        kind,
        stops.some(({ tally }) => bytesOf(tally, kind) > 0) && `bytes ${kind}`,
      ]),
    ),
    full: stops.some(({ checkpoint }) => checkpoint.entry?.deltaFrom === null) && 'full',
    arc: lanes.some(({ arcs }) => arcs.length > 0) && 'recorded delta',
    best: stops.some(({ best }) => best) && 'best',
    gone: stops.some(({ checkpoint }) => checkpoint.gone) && 'deleted',
    smoothed: smoothing > 0 && `smoothed by ${smoothing}`,
  };
  return (
    <ul className={styles.legend} aria-label="Legend of the timeline">
      {lane.losses.map((curve) => (
        <li key={curve.series.name} data-kind={curve.series.kind}>
          <span title={curve.series.name}>{curve.series.name}</span>
          <b>{readingOf(curve, step)}</b>
        </li>
      ))}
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
