import type { Checkpoint, Run } from '../model/checkpoint';
import { commonParts } from '../model/derived';
import type { Chain, Measurements } from '../model/measurements';
import { hasValues } from '../model/tensor';
import type { Study } from '../model/study';
import type { RenameRule, Track } from '../model/track';
import { changeOf, type Change } from './change';
import { partnersOf } from './pairing';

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
  const own = tracksByRun.get(run) ?? [];
  if (reference.kind === 'previous' || reference.run === run) {
    const tracks = own.map(({ name, tensors }) => ({ name, before: tensors, after: tensors }));
    return { tracks, intervals };
  }
  const others = tracksByRun.get(reference.run) ?? [];
  const partners = partnersOf(others, own, renames);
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
  return { tracks, intervals };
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
    .filter((change) => change !== undefined);
}

/** The pairs to measure for an interval. Where a shape changed, they are cropped to their overlap. */
export function chainsIn(
  tracks: readonly PairedTrack[],
  { fromIndex, toIndex }: Interval,
): Chain[] {
  return tracks
    .map((track) => {
      const [before, after] = [track.before[fromIndex], track.after[toIndex]];
      return before && after && hasValues(before) && hasValues(after)
        ? commonParts(before, after)
        : null;
    })
    .filter((chain) => chain !== null);
}
