// A run's measurements, laid out by tensor and by checkpoint. A scan refreshes the page several
// times a second, so each statistic and delta is taken in once, when it arrives.
import type { Run } from '../model/checkpoint';
import {
  nonFiniteCount,
  pairKey,
  statisticsOf,
  type Delta,
  type Measurements,
  type Statistics,
} from '../model/measurements';
import type { Study } from '../model/study';
import { sameShape } from '../model/tensor';
import type { Track } from '../model/track';
import { isTrained } from '../model/classes';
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
  readonly tracks: TrackHistory[] = [];
  readonly tallies: readonly Tally[];
  /** The deltas of the trained weights alone: one running variance can swamp them all. */
  readonly training: readonly Tally[];
  readonly stepGaps: readonly (number | null)[];
  /** Grows whenever something was taken in. */
  revision = 0;
  /** A cell is a track's place times the number of checkpoints, plus a checkpoint's place. */
  private readonly unreadCells = new Map<string, number>();
  /** By `pairKey`, the cells whose interval has the statistics of both ends, and no delta yet. */
  private readonly awaitedDeltas = new Map<string, number>();
  /** Those whose jumps are out of date. */
  private readonly moved = new Set<TrackHistory>();

  constructor(
    public run: Run,
    private readonly listed: readonly Track[],
    public measurements: Measurements,
  ) {
    const { checkpoints } = run;
    this.tallies = checkpoints.map(() => new Tally());
    this.training = checkpoints.map(() => new Tally());
    this.stepGaps = checkpoints.map((to, index) => stepsBetween(checkpoints[index - 1] ?? to, to));
  }

  /** Lays out one more track, with what is known of it. False once there is none left. */
  addNextTrack(): boolean {
    const track = this.listed[this.tracks.length];
    if (!track) return false;
    const { tensors } = track;
    const firstCell = this.tracks.length * tensors.length;
    this.tracks.push({
      track,
      statistics: tensors.map(() => undefined),
      deltas: tensors.map(() => undefined),
      moves: 0,
      rests: 0,
      firstNonFinite: Infinity,
      jumps: [],
      isTrained: undefined,
    });
    for (const [index, tensor] of tensors.entries()) {
      if (index > 0) this.tallies[index]!.takeListing(tensors[index - 1], tensor);
      const statistics = tensor && statisticsOf(this.measurements, tensor);
      if (statistics) this.takeStatistics(firstCell + index, statistics);
      else if (tensor) this.unreadCells.set(tensor.id, firstCell + index);
    }
    this.findJumps();
    return true;
  }

  /** Whether the values of all its tensors were read. */
  isRead(index: number): boolean {
    return this.tallies[index]!.read === this.run.checkpoints[index]!.tensors.length;
  }

  catchUp(measurements: Measurements): void {
    const { revision } = this.measurements;
    this.measurements = measurements;
    while (this.addNextTrack());
    const isSettled = this.unreadCells.size + this.awaitedDeltas.size === 0;
    if (isSettled || revision === measurements.revision) return;
    const keys = measurements.changesSince(revision)?.map(({ key }) => key);
    for (const key of keys ?? [...this.unreadCells.keys(), ...this.awaitedDeltas.keys()]) {
      const cell = this.unreadCells.get(key) ?? this.awaitedDeltas.get(key);
      if (cell === undefined) continue;
      const statistics = measurements.statistics.get(key);
      if (statistics && this.unreadCells.delete(key)) this.takeStatistics(cell, statistics);
      else if (measurements.deltas.has(key) && this.awaitedDeltas.delete(key)) this.takeDelta(cell);
    }
    this.findJumps();
  }

  private findJumps(): void {
    for (const history of this.moved) history.jumps = jumpsIn(history.deltas, this.stepGaps);
    this.moved.clear();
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
    if (index > 0 && isComparable(index - 1)) this.takeDelta(cell);
    if (isComparable(index + 1)) this.takeDelta(cell + 1);
  }

  /** Takes it now, or when it comes. */
  private takeDelta(cell: number): void {
    const history = this.historyAt(cell);
    const index = cell % this.tallies.length;
    const { tensors } = history.track;
    const key = pairKey(tensors[index - 1]!, tensors[index]!);
    const delta = this.measurements.deltas.get(key);
    if (!delta) return void this.awaitedDeltas.set(key, cell);
    history.deltas[index] = delta;
    this.tallies[index]!.takeDelta(tensors[index]!, delta);
    history.isTrained ??= isTrained(tensors[index]!);
    if (history.isTrained) this.training[index]!.takeDelta(tensors[index]!, delta);
    this.revision++;
    if (delta.changedElements === 0) history.rests++;
    else if (++history.moves > INTERVALS_BEFORE_A_JUMP) this.moved.add(history);
  }
}

const histories = new WeakMap<readonly Track[], RunHistory>();

type Measured = Pick<Study, 'tracks' | 'measurements'>;

function begunHistoryOf({ tracks: tracksByRun, measurements }: Measured, run: Run): RunHistory {
  const tracks = tracksByRun.get(run) ?? [];
  let history = histories.get(tracks);
  if (history?.measurements.statistics !== measurements.statistics) {
    history = new RunHistory(run, tracks, measurements);
    histories.set(tracks, history);
  }
  // Its series may have grown.
  history.run = run;
  return history;
}

/** The same object for as long as the run is, brought up to date in place. */
export function historyOf(study: Measured, run: Run): RunHistory {
  const history = begunHistoryOf(study, run);
  history.catchUp(study.measurements);
  return history;
}

/** Does the work of `historyOf` ahead of time, in tasks too short to hold up a page. */
export async function prepareHistory(
  study: Measured,
  run: Run,
  yieldIfDue: () => Promise<void>,
): Promise<void> {
  const history = begunHistoryOf(study, run);
  while (history.addNextTrack()) await yieldIfDue();
  history.catchUp(study.measurements);
}
