// One axis for all runs: their steps, with gaps as they are, or else their places in line.
import { useMemo } from 'react';
import { hasSteps } from '../../../compare/places';
import { hostsOf } from '../../../compare/recorded-steps';
import { checkpointsOf, type Catalog, type Checkpoint, type Run } from '../../../model/checkpoint';
import type { Exact } from '../../../model/measurements';
import type { Series, StepUnit } from '../../../model/series';
import { formatCount } from '../../../model/wording';
import { numbersParam } from '../../state/param-kinds';
import { useParam } from '../../state/params';
import { useSelection } from '../../state/selection';
import { useSnapshot } from '../../state/session';

/** The brushed part of the axis. */
export const STEPS = numbersParam('steps', (ends) => ends.length === 2 && ends[0]! < ends[1]!);

export type Range = readonly [low: number, high: number];

export interface Axis {
  readonly isBySteps: boolean;
  readonly unit: StepUnit;
  /** Whether a curve counts as the checkpoints do, so that its steps are places on this axis. */
  readonly holds: (series: Series) => boolean;
  readonly whole: Range;
  readonly placeOf: (checkpoint: Checkpoint, index: number) => number;
  readonly placeOfStep: (step: Exact) => number;
  readonly stepText: (place: number) => string;
}

/** By id. Checkpoints without a step, such as `final.pt`, follow the last that has one, a mean gap apart. */
function trailing({ checkpoints }: Run, placeOfStep: Axis['placeOfStep']) {
  const places = checkpoints.flatMap(({ step }) => (step === null ? [] : placeOfStep(step)));
  const last = places.at(-1)!;
  const gap = Math.ceil((last - places[0]!) / (places.length - 1));
  return checkpoints
    .filter(({ step }) => step === null)
    .map(({ id, label }, at) => [id, { place: last + (at + 1) * gap, label }] as const);
}

export function axisOf(catalog: Catalog): Axis {
  const isBySteps = catalog.runs.every(hasSteps);
  // Beyond 2^53 a number cannot tell one version from the next, so those count from the first.
  const first = checkpointsOf(catalog)[0]?.step;
  const origin = typeof first === 'bigint' ? first : 0n;
  const placeOfStep = (step: Exact): number =>
    typeof step === 'bigint' ? Number(step - origin) : step - Number(origin);
  const stepless = new Map(
    isBySteps ? catalog.runs.flatMap((run) => trailing(run, placeOfStep)) : [],
  );
  const placeOf = ({ id, step }: Checkpoint, index: number): number =>
    isBySteps && step !== null ? placeOfStep(step) : (stepless.get(id)?.place ?? index);
  const labels = new Map([...stepless.values()].map(({ place, label }) => [place, label]));
  for (const { step } of checkpointsOf(catalog))
    if (step !== null) labels.delete(placeOfStep(step));
  const unit = checkpointsOf(catalog).find(({ step }) => step !== null)?.stepUnit ?? 'step';
  // A recorded step has no place among epochs.
  const placed = unit === 'step' ? catalog.runs : [...hostsOf(catalog).keys()];
  const places = placed.flatMap((run) => run.checkpoints.map(placeOf));
  const holds = (series: Series): boolean => isBySteps && origin === 0n && series.unit === unit;
  const logged = catalog.runs
    .flatMap(({ series = [] }) => series.filter(holds))
    .flatMap(({ steps }) => [...steps.subarray(0, 1), ...steps.subarray(-1)]);
  const recorded = catalog.recordedDeltas.flatMap(({ fromVersion, toVersion }) => [
    fromVersion,
    toVersion,
  ]);
  const all = isBySteps ? [...places, ...[...logged, ...recorded].map(placeOfStep)] : places;
  return {
    isBySteps,
    unit,
    holds,
    whole: [all.reduce((a, b) => Math.min(a, b)), all.reduce((a, b) => Math.max(a, b))],
    placeOf,
    placeOfStep,
    stepText: (place) =>
      labels.get(place) ?? formatCount(origin ? origin + BigInt(Math.round(place)) : place),
  };
}

/** `shown` is the brushed part, widened to keep the selected checkpoint in sight unless it lies between two. */
export function useAxis(): {
  readonly axis: Axis;
  readonly shown: Range;
  readonly brushed: Range | null;
} {
  const catalog = useSnapshot((snapshot) => snapshot.catalog);
  const { run, checkpoint, index } = useSelection();
  const [ends] = useParam(STEPS);
  const axis = useMemo(() => axisOf(catalog), [catalog]);
  const [low, high] = [
    Math.max(ends?.[0] ?? 0, axis.whole[0]),
    Math.min(ends?.[1] ?? 0, axis.whole[1]),
  ];
  if (!ends || low >= high) return { axis, shown: axis.whole, brushed: null };
  const hasCheckpoint =
    !checkpoint.incident && run.checkpoints.map(axis.placeOf).some((it) => it >= low && it <= high);
  const place = hasCheckpoint ? axis.placeOf(checkpoint, index) : low;
  return { axis, shown: [Math.min(low, place), Math.max(high, place)], brushed: [low, high] };
}
