// What one run's lane shows, as places on the axis.
import { historyOf } from '../../../compare/history';
import { seriesOf } from '../../../compare/series';
import { comparedTotals } from '../../../compare/grid';
import type { Totals } from '../../../compare/totals';
import { entriesByVersion, ownPartOf } from '../../../compare/versions';
import type { Checkpoint, Run } from '../../../model/checkpoint';
import type { CheckpointMark } from '../../../model/finding';
import type { Exact } from '../../../model/measurements';
import type { Study } from '../../../model/study';
import { formatBytes, formatShare, formatValue, plural } from '../../../model/wording';
import type { Axis } from './axis';
import { bestOf } from './best';
import type { Curve } from './curves';
import type { Point } from './trace';

export interface Stop {
  readonly checkpoint: Checkpoint;
  readonly place: number;
  /** Of the interval that ends here. */
  readonly tally: Totals;
  readonly mark?: CheckpointMark;
  /** Why it is the run's best checkpoint, where it is. */
  readonly best?: string;
}

/** A delta as a file records it. */
export interface Arc {
  readonly from: number;
  readonly to: number;
  readonly label: string;
}

export interface Lane {
  readonly run: Run;
  readonly stops: readonly Stop[];
  /** The loss and the evaluation loss. */
  readonly losses: readonly Curve[];
  /** The checkpoints' own losses, where no curve of the loss lies on this axis. */
  readonly stored: readonly Point[];
  /** The weights' relative L2, in the middle of each interval; NaN where there is none. */
  readonly movement: readonly Point[];
  readonly arcs: readonly Arc[];
}

function arcsOf(
  { catalog }: Pick<Study, 'catalog'>,
  run: Run,
  { isBySteps, placeOfStep }: Axis,
): Arc[] {
  if (!isBySteps) return [];
  const own = ownPartOf(catalog, run);
  const entries = entriesByVersion(own);
  const steps = new Set(run.checkpoints.map(({ step }) => String(step)));
  const arc = (from: Exact, to: Exact, label: string): Arc => ({
    from: placeOfStep(from),
    to: placeOfStep(to),
    label,
  });
  const recorded = own.recordedDeltas.filter(
    ({ fromVersion, toVersion }) =>
      own.runs.length === 1 || steps.has(String(fromVersion)) || steps.has(String(toVersion)),
  );
  const ends = new Set(recorded.map(({ toVersion }) => String(toVersion)));
  return [
    ...recorded.map(({ fromVersion, toVersion, deltaBytes }) => {
      const full = entries.get(String(toVersion))?.entry?.fullBytes;
      const ratio =
        full === undefined
          ? ''
          : ` · ${formatShare(Number(deltaBytes) / Math.max(Number(full), 1))}`;
      return arc(fromVersion, toVersion, formatBytes(deltaBytes) + ratio);
    }),
    ...run.checkpoints.flatMap(({ entry, step }) => {
      const from = entry?.deltaFrom ?? null;
      return from === null || step === null || ends.has(String(step)) ? [] : arc(from, step, '');
    }),
  ];
}

export function laneOf(
  study: Omit<Study, 'complete'>,
  marks: ReadonlyMap<string, CheckpointMark>,
  run: Run,
  axis: Axis,
  losses: readonly Curve[],
): Lane {
  const all = seriesOf(run, study.measurements);
  const best = bestOf(run, all);
  const { totals } = historyOf(study, run);
  const stops = run.checkpoints.map((checkpoint, index) => ({
    checkpoint,
    place: axis.placeOf(checkpoint, index),
    tally: comparedTotals(study, run, index) ?? totals[index]!,
    mark: marks.get(checkpoint.id),
    best: best?.checkpoint === checkpoint ? best.reason : undefined,
  }));
  const stored = stops.flatMap(({ place, checkpoint: { loss } }): Point[] =>
    loss === null ? [] : [[place, loss]],
  );
  return {
    run,
    stops,
    losses,
    stored:
      stops.length > 1 && !all.some((it) => it.kind === 'loss' && axis.holds(it)) ? stored : [],
    // One interval makes no line.
    movement: stops
      .slice(stops.length > 2 ? 1 : Infinity)
      .flatMap(({ place, tally }, before): Point[] =>
        place === stops[before]!.place
          ? []
          : [[(place + stops[before]!.place) / 2, tally.relL2 || NaN]],
      ),
    arcs: arcsOf(study, run, axis),
  };
}

/** Checkpoints without tensors or a loss, as of devices or a compiler, leave nothing to plot. */
export const isBare = ({ run, losses, stored, arcs }: Lane): boolean =>
  losses.length + stored.length + arcs.length === 0 &&
  (run.checkpoints.length === 1 || run.checkpoints.every(({ tensors }) => tensors.length === 0));

/** The arcs that lead to a stop from a full checkpoint, or from where their chain breaks. */
export function restoringArcs({ arcs, stops }: Lane, selected: number): Set<Arc> {
  const arrivals = new Map(arcs.map((arc) => [arc.to, arc]));
  for (const { place, checkpoint } of stops)
    if (checkpoint.entry?.deltaFrom === null) arrivals.delete(place);
  const chain = new Set<Arc>();
  let arc = arrivals.get(stops[selected]?.place ?? NaN);
  for (; arc && !chain.has(arc); arc = arrivals.get(arc.from)) chain.add(arc);
  return chain;
}

export const BYTE_KINDS = ['changed', 'added', 'removed'] as const;

export const bytesOf = (tally: Totals, kind: (typeof BYTE_KINDS)[number]): number =>
  tally[`${kind}Bytes`];

export const kindWord = (tally: Totals, kind: (typeof BYTE_KINDS)[number]): string =>
  kind === 'changed' && tally.reshaped > 0 ? 'changed or reshaped' : kind;

/** A checkpoint, and the interval that ends at it, in words. */
export function stopFacts({
  checkpoint: { loss, entry, gone },
  tally,
  mark,
  best,
}: Stop): string[] {
  return [
    mark?.text,
    best && `the best checkpoint, ${best}`,
    gone && 'its files were deleted',
    loss !== null && `loss ${formatValue(loss)}`,
    tally.relL2 !== null && `relative L2 ${formatValue(tally.relL2, 3)}`,
    ...BYTE_KINDS.map(
      (kind) =>
        tally[kind] > 0 &&
        `${plural(tally[kind], 'tensor')} ${kindWord(tally, kind)}, ${formatBytes(bytesOf(tally, kind))}`,
    ),
    entry &&
      `${entry.deltaFrom === null ? 'full' : `delta from version ${entry.deltaFrom}`}, ${formatBytes(entry.fullBytes)} in full, as recorded`,
    entry?.tags.join(', '),
  ].filter((fact): fact is string => Boolean(fact));
}
