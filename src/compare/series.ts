import { bisectLeft } from 'd3';
import type { Checkpoint, Run } from '../model/checkpoint';
import type { Measurements } from '../model/measurements';
import { memoised } from '../model/memo';
import type { Series, SeriesKind } from '../model/series';
import { hasSteps, stagesOf } from './places';
import { trainingStateOf } from './training-state';

type Reading = readonly [name: string, kind: SeriesKind, value: number | null | undefined];

function readingsOf(checkpoint: Checkpoint, measurements: Measurements): Reading[] {
  const { optimizers, schedulers, lossScale } = trainingStateOf(checkpoint, measurements);
  return [
    ['checkpoint/loss', 'loss', checkpoint.loss],
    ...[...optimizers].flatMap(([path, { steps, rate }]): Reading[] => [
      [`${path || 'optimizer'}/lr`, 'learning-rate', rate],
      [`${path || 'optimizer'}/step`, 'optimizer-steps', steps],
    ]),
    ...[...schedulers].map(([path, count]): Reading => [
      `${path || 'scheduler'}/last_epoch`,
      'scheduler-steps',
      count,
    ]),
    ['scaler/scale', 'loss-scale', lossScale],
  ];
}

/** One point from each checkpoint that states the figure. */
function stateSeriesOf(run: Run, read: (checkpoint: Checkpoint) => Reading[]): Series[] {
  if (!hasSteps(run) || run.checkpoints.length < 2) return [];
  const stages = stagesOf(run).map((index) => run.checkpoints[index]!);
  const curves = new Map<string, { kind: SeriesKind; steps: number[]; values: number[] }>();
  for (const checkpoint of stages) {
    for (const [name, kind, value] of read(checkpoint)) {
      if (value === undefined || value === null) continue;
      if (!curves.has(name)) curves.set(name, { kind, steps: [], values: [] });
      curves.get(name)!.steps.push(Number(checkpoint.step));
      curves.get(name)!.values.push(value);
    }
  }
  return [...curves].map(([name, { kind, steps, values }]) => ({
    name,
    kind,
    source: 'checkpoints',
    unit: stages[0]?.stepUnit ?? 'step',
    steps: Float64Array.from(steps),
    values: Float64Array.from(values),
  }));
}

const SIDE_LOSSES = {
  training: ['checkpoint/train_loss', 'loss'],
  evaluation: ['checkpoint/val_loss', 'eval-loss'],
  // It is often the evaluation loss, and so need not fall.
  unknown: ['checkpoint/named_loss', 'eval-loss'],
} as const;

/** What a loop may store for an epoch in which it does not evaluate. */
export const NOT_EVALUATED: readonly number[] = [0, -1];

export const isOfUnknownData = ({ name }: Series): boolean => name === SIDE_LOSSES.unknown[0];

/** The curves of stored evaluation losses, and of losses in names. */
export const sideLossesOf = memoised((run: Run): Series[] =>
  stateSeriesOf(run, ({ sideLoss }) =>
    sideLoss && !NOT_EVALUATED.includes(sideLoss.value)
      ? [[...SIDE_LOSSES[sideLoss.of], sideLoss.value]]
      : [],
  ).filter(({ values }) => values.some(Number.isFinite)),
);

/** A Trainer rounds to four decimals, so a loss that has sunk this low may truly be logged as 0. */
const NEARLY_ZERO = 0.01;

const unmaskedLosses = memoised(({ series = [] }: Run): ReadonlyMap<Series, Series> => {
  if (!series.some(({ source }) => source === 'trainer')) return new Map();
  const norms = series.find(({ kind }) => kind === 'gradient-norm');
  const unmasked = (log: Series): Series => {
    let level = Infinity;
    const values = log.values.map((value, at) => {
      if (value !== 0) return (level = value);
      const norm = norms?.values[bisectLeft(norms.steps, log.steps[at]!)];
      return Math.abs(level) < NEARLY_ZERO && !Number.isNaN(norm) ? 0 : NaN;
    });
    return { ...log, values };
  };
  const masked = series.filter(({ kind, values }) => kind === 'loss' && values.includes(0));
  return new Map(masked.map((log) => [log, unmasked(log)]));
});

/** With NaN where a Trainer wrote 0 in its place, as it does in each of its logs. */
export const unmaskedLoss = (run: Run, log: Series): Series => unmaskedLosses(run).get(log) ?? log;

/** Every curve of a run: those of its logs, and those that its checkpoints make. */
export function seriesOf(run: Run, measurements: Measurements): readonly Series[] {
  const logged = run.series ?? [];
  const taken = new Set(logged.map(({ name }) => name));
  const stated = [
    ...stateSeriesOf(run, (it) => readingsOf(it, measurements)),
    ...sideLossesOf(run),
  ];
  return [...logged, ...stated.filter(({ name }) => !taken.has(name))];
}
