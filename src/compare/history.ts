// A run's measurements, laid out by tensor and by checkpoint. A scan refreshes the page several
// times a second, so each statistic and delta is taken in once, when it arrives.
import type { Run } from '../model/checkpoint';
import {
  deltaOf,
  nonFiniteCount,
  statisticsOf,
  type Delta,
  type Measurements,
  type Statistics,
} from '../model/measurements';
import type { Study } from '../model/study';
import { sameShape } from '../model/tensor';
import type { Track } from '../model/track';
import { isTrained } from '../model/classes';
import { Arrivals } from './arrivals';
import { INTERVALS_BEFORE_A_JUMP, jumpsIn, type Jump } from './jumps';
import { stepsBetween } from './places';
import { Tally } from './tally';

/** Its lists run beside the checkpoints. A delta stands where its interval ends. */
export interface TrackHistory {
  readonly track: Track;
  readonly statistics: (Statistics | undefined)[];
  readonly deltas: (Delta | undefined)[];
  /** How many of the deltas show a change, and how many none. */
  moves: number;
  rests: number;
  /** The first checkpoint known to hold NaN or Inf here; Infinity without one. */
  firstNonFinite: number;
  jumps: readonly Jump[];
  /** Known from its first delta on. */
  isTrained: boolean | undefined;
}

export class RunHistory {
  readonly tracks: readonly TrackHistory[];
  readonly tallies: readonly Tally[];
  /** The deltas of the trained weights alone: one running variance can swamp them all. */
  readonly training: readonly Tally[];
  readonly stepGaps: readonly (number | null)[];
  /** Grows whenever something was taken in. */
  revision = 0;
  /** A cell is a track's place times the number of checkpoints, plus a checkpoint's place. */
  private readonly unreadCells = new Map<string, number>();
  /** Those whose interval has the statistics of both ends, and no delta yet. */
  private cellsAwaitingDelta: number[] = [];
  private readonly arrivals = new Arrivals<Statistics>();

  constructor(
    readonly run: Run,
    tracks: readonly Track[],
    public measurements: Measurements,
  ) {
    const { checkpoints } = run;
    this.tallies = checkpoints.map(() => new Tally());
    this.training = checkpoints.map(() => new Tally());
    this.stepGaps = checkpoints.map((to, index) => stepsBetween(checkpoints[index - 1] ?? to, to));
    const blank = checkpoints.map(() => undefined);
    this.tracks = tracks.map((track) => ({
      track,
      statistics: blank.slice(),
      deltas: blank.slice(),
      moves: 0,
      rests: 0,
      firstNonFinite: Infinity,
      jumps: [],
      isTrained: undefined,
    }));
    let cell = 0;
    for (const { tensors } of tracks) {
      for (let index = 0; index < tensors.length; index++, cell++) {
        const tensor = tensors[index];
        if (index > 0) this.tallies[index]!.takeListing(tensors[index - 1], tensor);
        if (tensor?.statistics) this.takeStatistics(cell, statisticsOf(measurements, tensor)!);
        else if (tensor) this.unreadCells.set(tensor.id, cell);
      }
    }
  }

  /** Whether the values of all its tensors were read. */
  isRead(index: number): boolean {
    return this.tallies[index]!.read === this.run.checkpoints[index]!.tensors.length;
  }

  catchUp(measurements: Measurements): void {
    const isSettled = this.unreadCells.size + this.cellsAwaitingDelta.length === 0;
    const wasAsked = this.measurements === measurements && this.revision > 0;
    this.measurements = measurements;
    if (isSettled || wasAsked) return;
    this.arrivals.forEachNew(measurements.statistics, (id, statistics) => {
      const cell = this.unreadCells.get(id);
      if (cell === undefined) return;
      this.unreadCells.delete(id);
      this.takeStatistics(cell, statistics);
    });
    const moved = new Set<TrackHistory>();
    this.cellsAwaitingDelta = this.cellsAwaitingDelta.filter(
      (cell) => !this.takeDelta(cell, moved),
    );
    for (const history of moved) history.jumps = jumpsIn(history.deltas, this.stepGaps);
  }

  private historyAt(cell: number): TrackHistory {
    return this.tracks[Math.floor(cell / this.tallies.length)]!;
  }

  private takeStatistics(cell: number, statistics: Statistics): void {
    const history = this.historyAt(cell);
    const index = cell % this.tallies.length;
    const { tensors } = history.track;
    history.statistics[index] = statistics;
    this.tallies[index]!.takeStatistics(tensors[index]!, statistics);
    this.revision++;
    if (nonFiniteCount(statistics) > 0)
      history.firstNonFinite = Math.min(history.firstNonFinite, index);
    const isComparable = (other: number): boolean =>
      history.statistics[other] !== undefined &&
      sameShape(tensors[other]!.shape, tensors[index]!.shape);
    if (index > 0 && isComparable(index - 1)) this.cellsAwaitingDelta.push(cell);
    if (isComparable(index + 1)) this.cellsAwaitingDelta.push(cell + 1);
  }

  /** Returns whether it was there to take. */
  private takeDelta(cell: number, moved: Set<TrackHistory>): boolean {
    const history = this.historyAt(cell);
    const index = cell % this.tallies.length;
    const { tensors } = history.track;
    const delta = deltaOf(this.measurements, tensors[index - 1]!, tensors[index]!);
    if (!delta) return false;
    history.deltas[index] = delta;
    this.tallies[index]!.takeDelta(tensors[index]!, delta);
    history.isTrained ??= isTrained(tensors[index]!);
    if (history.isTrained) this.training[index]!.takeDelta(tensors[index]!, delta);
    this.revision++;
    if (delta.changedElements === 0) history.rests++;
    else if (++history.moves > INTERVALS_BEFORE_A_JUMP) moved.add(history);
    return true;
  }
}

const histories = new WeakMap<readonly Track[], RunHistory>();

/** The same object for as long as the run is, brought up to date in place. */
export function historyOf(
  { tracks: tracksByRun, measurements }: Pick<Study, 'tracks' | 'measurements'>,
  run: Run,
): RunHistory {
  const tracks = tracksByRun.get(run) ?? [];
  let history = histories.get(tracks);
  if (history?.measurements.statistics !== measurements.statistics) {
    history = new RunHistory(run, tracks, measurements);
    histories.set(tracks, history);
  }
  history.catchUp(measurements);
  return history;
}
