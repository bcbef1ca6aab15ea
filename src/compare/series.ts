import type { Checkpoint, Run } from '../model/checkpoint';
import type { Measurements } from '../model/measurements';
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
function stateSeriesOf(run: Run, measurements: Measurements): Series[] {
  if (!hasSteps(run) || run.checkpoints.length < 2) return [];
  const stages = stagesOf(run).map((index) => run.checkpoints[index]!);
  const curves = new Map<string, { kind: SeriesKind; steps: number[]; values: number[] }>();
  for (const checkpoint of stages) {
    for (const [name, kind, value] of readingsOf(checkpoint, measurements)) {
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

/** Every curve of a run: those of its logs, and those that its checkpoints make. */
export function seriesOf(run: Run, measurements: Measurements): readonly Series[] {
  const logged = run.series ?? [];
  const taken = new Set(logged.map(({ name }) => name));
  return [...logged, ...stateSeriesOf(run, measurements).filter(({ name }) => !taken.has(name))];
}
