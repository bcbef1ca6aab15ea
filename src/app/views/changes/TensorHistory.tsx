import { area, curveBasis, line, max, median, min, pairs, scaleLinear, scaleSymlog } from 'd3';
import type { ReactNode } from 'react';
import { historyOf } from '../../../compare/history';
import { placeName } from '../../../compare/places';
import type { Statistics } from '../../../model/measurements';
import type { Histogram } from '../../../model/portrait';
import type { Track } from '../../../model/track';
import { formatBytes, formatCount } from '../../../model/wording';
import { useSelection } from '../../state/selection';
import { useSnapshot } from '../../state/session';
import { useSize } from '../../kit/canvas';
import { Button } from '../../kit/controls';
import { Hint, Section } from '../../kit/panels';
import { useAxis } from '../timeline/axis';
import { scaleFor, type Scale } from '../timeline/scales';
import { EDGE, HistoryChart, LEFT, type Moment } from './HistoryChart';
import styles from './TensorHistory.module.css';
import { useDistributions } from './use-distributions';

const NORM_HEIGHT = 52;
const RANGE_HEIGHT = 104;
/** Half the widest that a distribution is drawn. */
const REACH = 9;
/** A range that grows past this many times its usual size is drawn on a log scale. */
const EXPLOSION = 20;

const isFinite = ({ statistics }: Moment): boolean => Number.isFinite(statistics?.l2);

function rangeScale(all: readonly Statistics[]): Scale {
  const sizes = all.map((it) => Math.max(Math.abs(it.min!), Math.abs(it.max!)));
  const usual = Math.min(median(sizes)!, sizes.find(Boolean) ?? 0);
  const scale =
    usual > 0 && max(sizes)! > EXPLOSION * usual
      ? scaleSymlog().constant(usual / 2)
      : scaleLinear();
  return scale
    .domain([min(all, (it) => it.min)!, max(all, (it) => it.max)!])
    .range([RANGE_HEIGHT - EDGE, EDGE]);
}

/** The outline of a histogram, mirrored about `x`. */
function violinOf(
  { min: low, max: high, counts }: Histogram,
  x: number,
  reach: number,
  y: Scale,
): string {
  const most = max(counts) ?? 1;
  const outline = area<number>()
    .y((_, bin) => y(low + ((bin + 0.5) / counts.length) * (high - low)))
    .x0((count) => x - (reach * count) / most)
    .x1((count) => x + (reach * count) / most)
    .curve(curveBasis);
  return outline(counts) ?? '';
}

function Charts({ track }: { track: Track }): ReactNode {
  const { histograms, askedBytes, allow } = useDistributions(track);
  const { run, index } = useSelection();
  const tracks = useSnapshot((snapshot) => snapshot.tracks);
  const measurements = useSnapshot((snapshot) => snapshot.measurements);
  const { axis } = useAxis();
  const [sizeRef, { width }] = useSize();
  const { checkpoints } = run;

  const history = historyOf({ tracks, measurements }, run).tracks.find((it) => it.track === track);
  const places = checkpoints.map(axis.placeOf);
  const x = scaleLinear([places[0]!, places.at(-1)!], [LEFT + REACH, width - REACH]);
  const moments = checkpoints.map((checkpoint, at): Moment => ({
    checkpoint,
    x: x(places[at]!),
    statistics: history?.statistics[at],
  }));
  const finite = moments.filter(isFinite);
  const norm = scaleFor(
    finite.map(({ statistics }) => statistics!.l2!),
    [NORM_HEIGHT - EDGE, EDGE],
  );
  if (!norm) {
    return (
      <Section title="Through the run">
        <Hint>No finite value of it has been read.</Hint>
      </Section>
    );
  }
  const range = rangeScale(finite.map(({ statistics }) => statistics!));
  const curve = (y: (statistics: Statistics) => number): string =>
    line<Moment>(
      (it) => it.x,
      (it) => y(it.statistics!),
    ).defined(isFinite)(moments) ?? '';
  const band =
    area<Moment>(
      (it) => it.x,
      (it) => range(it.statistics!.min!),
      (it) => range(it.statistics!.max!),
    ).defined(isFinite)(moments) ?? '';
  const drawn = [...histograms].filter(([, { counts }]) => counts.length > 0);
  const centres = drawn.map(([at]) => moments[at]!.x).sort((a, b) => a - b);
  const reach = Math.max(
    3,
    Math.min(REACH, ...pairs(centres, (left, right) => (right - left) / 2)),
  );
  const frame = { width, moments, selected: index };
  return (
    <Section title="Through the run">
      <figure ref={sizeRef} className={styles.history}>
        <p>norm</p>
        <HistoryChart label="The norm through the run" y={norm} {...frame}>
          <path className={styles.curve} d={curve(({ l2 }) => norm(l2!))} />
        </HistoryChart>
        <p>
          range, mean and distribution
          {drawn.length > 0 &&
            drawn.length < finite.length &&
            ` (${drawn.length} of ${formatCount(finite.length)})`}
        </p>
        <HistoryChart label="The range of values through the run" y={range} {...frame}>
          <path className={styles.band} d={band} />
          {drawn.map(([at, histogram]) => (
            <path
              key={at}
              className={styles.violin}
              d={violinOf(histogram, moments[at]!.x, reach, range)}
            />
          ))}
          <path className={styles.curve} d={curve(({ mean }) => range(mean!))} />
        </HistoryChart>
        <figcaption style={{ marginLeft: LEFT }}>
          <span>{placeName(run, checkpoints[0]!)}</span>
          <span>{placeName(run, checkpoints.at(-1)!)}</span>
        </figcaption>
      </figure>
      {askedBytes !== undefined && (
        <Button onClick={allow}>Read {formatBytes(askedBytes)} for its distributions</Button>
      )}
    </Section>
  );
}

/** The selected tensor through its run. Nothing where the run has one checkpoint. */
export function TensorHistory(): ReactNode {
  const { run, track } = useSelection();
  return track && run.checkpoints.length > 1 ? <Charts track={track} /> : null;
}
