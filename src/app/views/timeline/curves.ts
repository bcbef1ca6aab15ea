// Which curves the timeline shows, and how.
import { sort } from 'd3';
import { seriesOf, unmaskedLoss } from '../../../compare/series';
import type { Run } from '../../../model/checkpoint';
import type { Measurements } from '../../../model/measurements';
import { memoised } from '../../../model/memo';
import type { Series, SeriesKind } from '../../../model/series';
import { formatCount, formatValue } from '../../../model/wording';
import { choiceParam, numberParam, textsParam } from '../../state/param-kinds';
import type { Param } from '../../state/params';
import type { Range } from './axis';
import { pointAt, smoothed, thinned, type Point, type Samples } from './trace';

const NAMES = textsParam('curves');

/** Null stands for the usual ones. */
export const CURVES: Param<readonly string[] | null> = {
  ...NAMES,
  fallback: null,
  print: (names) => NAMES.print(names ?? []),
};
export const SMOOTHING = numberParam('smoothing', 0, (weight) => weight >= 0 && weight < 1);
export const CURVE_SCALE = choiceParam('curveScale', ['auto', 'linear', 'log']);

/** How many of each kind show unasked. A GAN has two losses. */
const USUAL: readonly (readonly [SeriesKind, number])[] = [
  ['loss', 2],
  ['eval-loss', 1],
  ['learning-rate', 1],
  ['gradient-norm', 1],
];

export function usualNames(all: readonly Series[]): string[] {
  return USUAL.flatMap(([kind, most]) => {
    const ofKind = all.filter((series) => series.kind === kind && series.steps.length > 0);
    const logged = ofKind.filter(({ source }) => source !== 'checkpoints');
    const telling = logged.length > 0 ? logged : ofKind.filter(({ steps }) => steps.length > 1);
    const [longest, ...others] = sort(telling, ({ steps }) => -steps.length);
    // `loss_epoch` only repeats `loss_step` more coarsely, and a Trainer's history its TensorBoard log.
    const peers = others.filter(
      ({ steps, source }) => steps.length * 2 > longest!.steps.length && source === longest!.source,
    );
    return longest ? [longest, ...peers].slice(0, most).map(({ name }) => name) : [];
  });
}

/** The run's series that are chosen, and the one that a link points at. */
export function shownSeries(
  run: Run,
  measurements: Measurements,
  chosen: readonly string[] | null,
  marked: string | null,
): Series[] {
  const all = seriesOf(run, measurements).filter(({ steps }) => steps.length > 0);
  const names = new Set([...(chosen ?? usualNames(all)), marked]);
  return [...names]
    .flatMap((name) => all.find((series) => series.name === name) ?? [])
    .map((series) => unmaskedLoss(run, series));
}

export interface Curve {
  readonly series: Series;
  readonly points: readonly Point[];
  readonly smooth?: { readonly samples: Samples; readonly points: readonly Point[] };
}

/** Averaging a schedule or a count would only misplace it. */
const NOISY: readonly SeriesKind[] = ['loss', 'eval-loss', 'gradient-norm', 'other'];

const drawn = memoised<Series, { key?: string; weight?: number; curve?: Curve }>(() => ({}));

/** The scan asks again several times a second, so the last answer is kept. */
export function curveOf(series: Series, range: Range, columns: number, weight: number): Curve {
  const last = drawn(series);
  const key = [range, columns, weight].join();
  if (last.key === key) return last.curve!;
  const isSmoothed = weight > 0 && NOISY.includes(series.kind);
  const known = last.weight === weight ? last.curve?.smooth?.samples : undefined;
  const samples = isSmoothed ? (known ?? smoothed(series, weight)) : undefined;
  const curve = {
    series,
    points: thinned(series, range, columns),
    smooth: samples && { samples, points: thinned(samples, range, columns) },
  };
  return Object.assign(last, { key, weight, curve }).curve;
}

/** `0.42`, `0.42, smoothed 0.45`, `0.42 at step 500`; undefined where the curve does not reach. */
export function readingOf({ series, smooth }: Curve, step: number): string | undefined {
  const at = pointAt(series, step);
  if (at === undefined) return undefined;
  const own = series.steps[at]!;
  return [
    formatValue(series.values[at]),
    own === step ? '' : ` at ${series.unit} ${formatCount(own)}`,
    smooth ? `, smoothed ${formatValue(smooth.samples.values[at])}` : '',
  ].join('');
}
