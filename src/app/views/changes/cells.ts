import { changeOf, type Change, type ChangeKind } from '../../../compare/change';
import type { Grid, Interval, PairedTrack } from '../../../compare/grid';
import { stepsBetween } from '../../../compare/places';
import { statisticsOf, type Measurements } from '../../../model/measurements';
import type { Metric } from './metrics';
import type { Row } from './rows';
import { stillExpertsAmong } from './still-experts';

export type Mark = ChangeKind | 'nan' | 'inf';

/** A folded row shows the most that can be said against any of its tensors, so it hides nothing. */
export interface Cell {
  readonly mark: Mark;
  /** The largest among its tensors that changed. */
  readonly value: number | null;
  /** Of the tensor that earned the mark, or moved furthest. */
  readonly change: Change;
  readonly isPartial: boolean;
  /** Experts that stand still beside others that learn, which the largest change would hide. */
  readonly stillExperts?: number;
}

const RANKS: Readonly<Record<Mark, number>> = {
  same: 0,
  close: 1,
  pending: 2,
  changed: 3,
  unknown: 4,
  removed: 5,
  added: 6,
  reshaped: 7,
  inf: 8,
  nan: 9,
};

export const outranks = (a: Cell, b: Cell): boolean =>
  a.mark === b.mark ? (a.value ?? 0) > (b.value ?? 0) : RANKS[a.mark] > RANKS[b.mark];

export interface Reading {
  readonly metric: Metric;
  readonly perStep: boolean;
  readonly tolerance: number;
}

function markOf({ kind, after }: Change, measurements: Measurements): Mark {
  const statistics = after && statisticsOf(measurements, after);
  if (!statistics) return kind;
  if (statistics.nan > 0) return 'nan';
  // A mask's −Inf, the same as ever, is no news.
  return kind === 'changed' && statistics.posInf + statistics.negInf > 0 ? 'inf' : kind;
}

/** Null where none of the tensors is in either checkpoint. */
export function cellOf(
  tracks: readonly PairedTrack[],
  interval: Interval,
  { metric, perStep, tolerance }: Reading,
  measurements: Measurements,
): Cell | null {
  const steps = (perStep && stepsBetween(interval.from, interval.to)) || 1;
  let worst: Cell | null = null;
  let largest: number | null = null;
  let isPartial = false;
  const changes: Change[] = [];
  for (const { before, after } of tracks) {
    const change = changeOf(
      before[interval.fromIndex],
      after[interval.toIndex],
      measurements,
      tolerance,
    );
    if (!change) continue;
    if (change.name.includes('exp')) changes.push(change);
    const { kind, delta } = change;
    const size =
      kind === 'changed' || (kind === 'reshaped' && delta?.changedElements)
        ? metric.measure(change)
        : null;
    const value = size === null ? null : size / steps;
    if (value !== null) largest = Math.max(largest ?? 0, value);
    isPartial ||= !delta && kind !== 'removed';
    const cell = { mark: markOf(change, measurements), value, change, isPartial };
    if (!worst || outranks(cell, worst)) worst = cell;
  }
  return worst && { ...worst, value: largest, isPartial, stillExperts: stillExpertsAmong(changes) };
}

/** Cells are worked out when first in view, and again only while they wait for a measurement. */
export class CellCache {
  private readonly rows = new Map<
    string | PairedTrack,
    { cells: (Cell | null)[]; seen: Measurements[] }
  >();

  constructor(
    private readonly grid: Grid,
    readonly reading: Reading,
  ) {}

  /** Past the deadline it gives what it has. `isCurrent` says whether that was all. */
  cellsOf(
    row: Row,
    [first, end]: readonly [number, number],
    measurements: Measurements,
    deadlineMs: number,
  ): { cells: readonly (Cell | null | undefined)[]; isCurrent: boolean } {
    const key = row.isOpen === undefined ? row.tracks[0]! : row.key;
    const known = this.rows.get(key) ?? { cells: [], seen: [] };
    this.rows.set(key, known);
    const { cells, seen } = known;
    for (let column = first; column < end; column++) {
      if (seen[column] === measurements || (seen[column] && !cells[column]?.isPartial)) continue;
      if (performance.now() > deadlineMs) return { cells, isCurrent: false };
      cells[column] = cellOf(row.tracks, this.grid.intervals[column]!, this.reading, measurements);
      seen[column] = measurements;
    }
    return { cells, isCurrent: true };
  }
}

/** Optimizer state moves so much further than the weights that it would leave them little of a scale. */
function scaledTracks({ tracks }: Grid): readonly PairedTrack[] {
  const weights = tracks.filter(({ after }) => after.at(-1)?.role === 'weight');
  return weights.length > 0 ? weights : tracks;
}

/** What a bar of full length stands for, or 0 where no weight changed. */
export function longestOf(
  grid: Grid,
  interval: Interval,
  reading: Reading,
  measurements: Measurements,
): number {
  return scaledTracks(grid).reduce((longest, track) => {
    const cell = cellOf([track], interval, reading, measurements);
    const value = cell?.mark === 'changed' ? (cell.value ?? 0) : 0;
    return value < Infinity ? Math.max(longest, value) : longest;
  }, 0);
}

const SAMPLED_CELLS = 3000;
const MAX_DECADES = 8;

/** Whole powers of ten around the values. Those beyond them take the colours of the ends. */
export function domainOf(
  grid: Grid,
  reading: Reading,
  measurements: Measurements,
): [number, number] {
  const { intervals } = grid;
  const tracks = scaledTracks(grid);
  const count = tracks.length * intervals.length;
  const stride = Math.max(1, count / SAMPLED_CELLS);
  const values: number[] = [];
  for (let at = 0; at < count; at += stride) {
    const track = tracks[Math.floor(at / intervals.length)]!;
    const cell = cellOf(
      [track],
      intervals[Math.floor(at) % intervals.length]!,
      reading,
      measurements,
    );
    if (cell?.value && cell.value < Infinity && cell.mark !== 'nan' && cell.mark !== 'inf')
      values.push(Math.log10(cell.value));
  }
  if (values.length === 0) return [1e-4, 1];
  values.sort((a, b) => a - b);
  const low = Math.floor(values[Math.floor(values.length / 50)]!);
  const high = Math.min(
    Math.max(Math.ceil(values.at(-1)!), low + 1),
    Math.ceil(values[values.length >> 1]!) + MAX_DECADES / 2,
  );
  return [
    Number(`1e${Math.max(Math.min(low, high - 1), high - MAX_DECADES)}`),
    Number(`1e${high}`),
  ];
}
