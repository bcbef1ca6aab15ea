import type { Checkpoint, Run } from '../model/checkpoint';
import { commonParts } from '../model/derived';
import type { Chain, Measurements } from '../model/measurements';
import { countOf, hasValues } from '../model/tensor';
import type { Study } from '../model/study';
import type { RenameRule, Track } from '../model/track';
import { isAdapter } from './adapters/merge';
import { changeOf, explained, type Change } from './change';
import { dialectOf } from './conversion';
import { partnersOf } from './pairing';
import { reorderingsOf } from './relation';
import { comparedTracks, standInsOf } from './stand-ins';
import { Totals } from './totals';

/** What each checkpoint of a run is compared with. */
export type Reference =
  | { readonly kind: 'previous' }
  | { readonly kind: 'baseline'; readonly run: Run; readonly index: number }
  /** Its checkpoint of the same step. */
  | { readonly kind: 'run'; readonly run: Run };

/** Two checkpoints, with their places in their runs. */
export interface Interval {
  readonly from: Checkpoint;
  readonly to: Checkpoint;
  readonly fromIndex: number;
  readonly toIndex: number;
}

/** One tensor in the run of the reference and in the run itself; empty where a run lacks it. */
export interface PairedTrack {
  readonly name: string;
  readonly before: Track['tensors'];
  readonly after: Track['tensors'];
}

/** The rows and columns of the Changes view. */
export interface Grid {
  readonly tracks: readonly PairedTrack[];
  readonly intervals: readonly Interval[];
  /** Whether its pairs are those that the scan measures. */
  readonly isScanned: boolean;
}

export const againstRun = ({ name }: Run): string => `run:${name}`;

/** Checkpoints without a step meet those at the same place in the other run. */
const momentOf = ({ step }: Checkpoint, index: number): string => String(step ?? `#${index}`);

function intervalsOf(run: Run, reference: Reference): Interval[] {
  const others = (reference.kind === 'previous' ? run : reference.run).checkpoints;
  const moments = new Map(others.map((other, index) => [momentOf(other, index), index]));
  return run.checkpoints.flatMap((to, toIndex) => {
    let fromIndex = toIndex - 1;
    if (reference.kind === 'baseline') fromIndex = reference.index;
    if (reference.kind === 'run') fromIndex = moments.get(momentOf(to, toIndex)) ?? -1;
    const from = others[fromIndex];
    return from && from !== to ? { from, to, fromIndex, toIndex } : [];
  });
}

export function gridOf(
  tracksByRun: Study['tracks'],
  run: Run,
  reference: Reference,
  renames: readonly RenameRule[] = [],
): Grid {
  const intervals = intervalsOf(run, reference);
  const [ownRun, own] = comparedTracks(tracksByRun, run, renames);
  if (reference.kind === 'previous' || reference.run === run) {
    const tracks = own.map(({ name, tensors }) => ({ name, before: tensors, after: tensors }));
    return { tracks, intervals, isScanned: reference.kind === 'previous' && ownRun === run };
  }
  const [otherRun, others] = comparedTracks(tracksByRun, reference.run, renames);
  const models = [otherRun.checkpoints.at(-1)!, ownRun.checkpoints.at(-1)!] as const;
  const partners = partnersOf(others, own, renames, models);
  const paired = new Set(partners);
  const tracks = [
    ...own.map(({ name, tensors }, place) => ({
      name,
      before: others[partners[place]!]?.tensors ?? [],
      after: tensors,
    })),
    ...others.flatMap(({ name, tensors }, place) =>
      paired.has(place) ? [] : { name, before: tensors, after: [] },
    ),
  ];
  return { tracks, intervals, isScanned: false };
}

export function changesIn(
  { tracks }: Grid,
  { fromIndex, toIndex }: Interval,
  measurements: Measurements,
  tolerance = 0,
): Change[] {
  return tracks
    .map(({ before, after }) =>
      changeOf(before[fromIndex], after[toIndex], measurements, tolerance),
    )
    .filter((change) => change !== undefined)
    .map((change) => explained(change, measurements));
}

/** Between two adapters, or two conversions, what is stored can be compared as it is. */
export function isStoodIn(
  tracks: Study['tracks'],
  { from, to }: Pick<Interval, 'from' | 'to'>,
): boolean {
  const standIns = standInsOf(tracks);
  if (!standIns.has(from) && !standIns.has(to)) return false;
  return isAdapter(from) !== isAdapter(to) || dialectOf(from) !== dialectOf(to);
}

type Measured = Pick<Study, 'tracks' | 'measurements' | 'settings'>;

/** What became of each tensor in the interval of a run that ends at its checkpoint `end`. */
export function neighbourChanges(
  { tracks, measurements, settings }: Measured,
  run: Run,
  end: number,
): Change[] {
  const [from, to] = [run.checkpoints[end - 1]!, run.checkpoints[end]!];
  const own = isStoodIn(tracks, { from, to })
    ? comparedTracks(tracks, run, settings?.renames ?? [])[1]
    : (tracks.get(run) ?? []);
  return own.flatMap(({ tensors }) => {
    const change = changeOf(tensors[end - 1], tensors[end], measurements);
    return change ? explained(change, measurements) : [];
  });
}

/** The sums of that interval, where it is compared through stand-ins and the run's history has none. */
export function comparedTotals(study: Measured, run: Run, end: number): Totals | undefined {
  const [from, to] = [run.checkpoints[end - 1], run.checkpoints[end]!];
  if (!from || !isStoodIn(study.tracks, { from, to })) return undefined;
  const tally = new Totals();
  for (const { kind, before, after, delta } of neighbourChanges(study, run, end)) {
    if (delta && kind !== 'reshaped') tally.takeDelta(after!, delta);
    else tally.takeListing(before, after);
  }
  return tally;
}

/**
 * The pairs to measure for an interval. Where a shape changed, they are cropped to their overlap.
 * Once those are measured it gives more, where a difference may be a mere reordering.
 */
export function chainsIn(
  tracks: readonly PairedTrack[],
  { fromIndex, toIndex }: Interval,
  measurements: Measurements,
): Chain[] {
  return tracks.flatMap((track): Chain[] => {
    const [before, after] = [track.before[fromIndex], track.after[toIndex]];
    if (!before || !after || !hasValues(before) || !hasValues(after)) return [];
    if (before === after) return [[before]];
    const parts = commonParts(before, after);
    const whole =
      countOf(before.shape) === countOf(after.shape) && parts?.[0] !== before
        ? [[before], [after]]
        : [];
    const reordered = reorderingsOf(before, after, measurements).map(([, tensor]) => [
      before,
      tensor,
    ]);
    return [...(parts ? [parts] : []), ...whole, ...reordered];
  });
}
