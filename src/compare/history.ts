// A run's measurements, laid out by tensor and by checkpoint. A scan refreshes the page several
// times a second, so each statistic and delta is taken in once, when it arrives.
import type { Checkpoint, Run } from '../model/checkpoint';
import {
  deltaOf,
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
import { cellsFor, type Cells, type CellsOf } from './cells';
import { INTERVALS_BEFORE_A_JUMP, jumpsIn, type Jump } from './jumps';
import { stepsBetween } from './places';
import { Totals } from './totals';

const CHANGES_AT_ONCE = 500;

/** Its lists run beside the checkpoints. A delta stands where its interval ends. */
export interface TrackHistory {
  readonly track: Track;
  readonly statistics: Cells<Statistics>;
  readonly deltas: Cells<Delta>;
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
  readonly totals: readonly Totals[];
  /** The deltas of the trained weights alone: one running variance can swamp them all. */
  readonly training: readonly Totals[];
  readonly stepGaps: readonly (number | null)[];
  /** Grows whenever something was taken in. */
  revision = 0;
  /** The store's revision, up to which its changes were taken in. */
  private takenUpTo: number;
  /** A cell is a checkpoint's place times the number of tracks, plus a track's place. */
  private readonly unreadCells: Map<string, number>;
  /** By `pairKey`, the cells whose interval has the statistics of both ends, and no delta yet. */
  private readonly awaitedDeltas: Map<string, number>;
  /** Those whose jumps are out of date. */
  private readonly moved = new Set<TrackHistory>();
  /** What the shorter run had laid out, until it is all taken over. */
  private inherited?: readonly TrackHistory[];
  private readonly statisticsCells: CellsOf<Statistics>;
  private readonly deltaCells: CellsOf<Delta>;

  /** It carries on from `earlier`, which must be one that `leadsTo` it. */
  constructor(
    public run: Run,
    private readonly listed: readonly Track[],
    public measurements: Measurements,
    earlier?: RunHistory,
  ) {
    const { checkpoints } = run;
    this.totals = checkpoints.map((_, at) => Object.assign(new Totals(), earlier?.totals[at]));
    this.training = checkpoints.map((_, at) => Object.assign(new Totals(), earlier?.training[at]));
    this.stepGaps = checkpoints.map((to, index) => stepsBetween(checkpoints[index - 1] ?? to, to));
    this.takenUpTo = earlier?.takenUpTo ?? measurements.revision;
    this.unreadCells = new Map(earlier?.unreadCells);
    this.awaitedDeltas = new Map(earlier?.awaitedDeltas);
    this.inherited = earlier?.tracks;
    this.statisticsCells = cellsFor(listed, (all, at) => statisticsOf(measurements, all[at]!));
    this.deltaCells = cellsFor(listed, (all, at) => deltaOf(measurements, all[at - 1]!, all[at]!));
  }

  /** Whether these are its own tracks, run on through further checkpoints. */
  leadsTo({ checkpoints }: Run, tracks: readonly Track[]): boolean {
    const own = this.run.checkpoints;
    const isKept = (checkpoint: Checkpoint, at: number): boolean =>
      checkpoints[at] === checkpoint ||
      (checkpoints[at]?.gone === true && checkpoints[at].id === checkpoint.id && this.isRead(at));
    const last = own.length - 1;
    const isSameTrack = ({ track: { tensors } }: TrackHistory, place: number): boolean =>
      tensors[last] !== undefined && tensors[last].id === tracks[place]!.tensors[last]?.id;
    const isWhole = this.tracks.length === this.listed.length && this.moved.size === 0;
    return (
      isWhole &&
      tracks.length === this.tracks.length &&
      own.every(isKept) &&
      this.tracks.every(isSameTrack)
    );
  }

  /** Does a little of what is left to bring it up to `measurements`. False once nothing is. */
  advance(): boolean {
    return this.addNextTrack() || this.takeSomeChanges() || this.findNextJumps();
  }

  /** Whether the values of all its tensors were read. */
  isRead(index: number): boolean {
    return this.totals[index]!.read === this.run.checkpoints[index]!.tensors.length;
  }

  private addNextTrack(): boolean {
    const place = this.tracks.length;
    const track = this.listed[place];
    if (!track) return false;
    const { tensors } = track;
    const earlier = this.inherited?.[place];
    if (place === this.listed.length - 1) this.inherited = undefined;
    const first = earlier?.statistics.length ?? 0;
    const history: TrackHistory = {
      moves: 0,
      rests: 0,
      firstNonFinite: Infinity,
      jumps: [],
      isTrained: undefined,
      ...earlier,
      track,
      statistics: this.statisticsCells(track, place, earlier?.statistics),
      deltas: this.deltaCells(track, place, earlier?.deltas),
    };
    this.tracks.push(history);
    for (let index = first; index < tensors.length; index++) {
      const [tensor, cell] = [tensors[index], index * this.listed.length + place];
      if (index > 0) this.totals[index]!.takeListing(tensors[index - 1], tensor);
      const statistics = tensor && statisticsOf(this.measurements, tensor);
      if (statistics) this.takeStatistics(cell, statistics);
      else if (tensor) this.unreadCells.set(tensor.id, cell);
    }
    return true;
  }

  private takeSomeChanges(): boolean {
    const { measurements, unreadCells, awaitedDeltas } = this;
    const most = Math.min(measurements.revision - this.takenUpTo, CHANGES_AT_ONCE);
    if (most <= 0) return false;
    const isSettled = unreadCells.size + awaitedDeltas.size === 0;
    const changes = isSettled ? undefined : measurements.changesSince(this.takenUpTo, most);
    this.takenUpTo = changes ? this.takenUpTo + most : measurements.revision;
    const keys = changes?.map(({ key }) => key) ?? [...unreadCells.keys(), ...awaitedDeltas.keys()];
    for (const key of keys) {
      const cell = unreadCells.get(key) ?? awaitedDeltas.get(key);
      if (cell === undefined) continue;
      const statistics = measurements.statistics.get(key);
      if (statistics && unreadCells.delete(key)) this.takeStatistics(cell, statistics);
      else if (measurements.deltas.has(key) && awaitedDeltas.delete(key)) this.takeDelta(cell);
    }
    return true;
  }

  private findNextJumps(): boolean {
    const [history] = this.moved;
    if (!history) return false;
    history.jumps = jumpsIn(history.deltas, this.stepGaps);
    return this.moved.delete(history);
  }

  private placeOf(cell: number): [history: TrackHistory, index: number] {
    const { length } = this.listed;
    return [this.tracks[cell % length]!, Math.floor(cell / length)];
  }

  private takeStatistics(cell: number, statistics: Statistics): void {
    const [history, index] = this.placeOf(cell);
    const { tensors } = history.track;
    history.statistics[index] = statistics;
    this.totals[index]!.takeStatistics(tensors[index]!, statistics);
    this.revision++;
    if (nonFiniteCount(statistics) > 0)
      history.firstNonFinite = Math.min(history.firstNonFinite, index);
    const isComparable = (other: number): boolean =>
      history.statistics[other] !== undefined &&
      sameShape(tensors[other]!.shape, tensors[index]!.shape);
    if (index > 0 && isComparable(index - 1)) this.takeDelta(cell);
    if (isComparable(index + 1)) this.takeDelta(cell + this.listed.length);
  }

  /** Takes it now, or when it comes. */
  private takeDelta(cell: number): void {
    const [history, index] = this.placeOf(cell);
    const { tensors } = history.track;
    const key = pairKey(tensors[index - 1]!, tensors[index]!);
    const delta = this.measurements.deltas.get(key);
    if (!delta) return void this.awaitedDeltas.set(key, cell);
    history.deltas[index] = delta;
    this.totals[index]!.takeDelta(tensors[index]!, delta);
    history.isTrained ??= isTrained(tensors[index]!);
    if (history.isTrained) this.training[index]!.takeDelta(tensors[index]!, delta);
    this.revision++;
    if (delta.changedElements === 0) history.rests++;
    else if (++history.moves > INTERVALS_BEFORE_A_JUMP) this.moved.add(history);
  }
}

const histories = new WeakMap<readonly Track[], RunHistory>();

type Measured = Pick<Study, 'tracks' | 'measurements'>;

function begunHistoryOf(
  { tracks: tracksByRun, measurements }: Measured,
  run: Run,
  before?: Measured,
): RunHistory {
  const tracks = tracksByRun.get(run) ?? [];
  const isOfStore = (history: RunHistory | undefined): history is RunHistory =>
    history?.measurements.statistics === measurements.statistics;
  let history = histories.get(tracks);
  if (!isOfStore(history)) {
    const earlier = [...(before?.tracks.values() ?? [])]
      .map((own) => histories.get(own))
      .find((it) => isOfStore(it) && it.leadsTo(run, tracks));
    histories.set(tracks, (history = new RunHistory(run, tracks, measurements, earlier)));
  }
  // Its series may have grown.
  history.run = run;
  if (measurements.revision >= history.measurements.revision) history.measurements = measurements;
  return history;
}

/**
 * The same object for as long as the run is, brought up to date in place. Given the study from
 * `before` checkpoints arrived, it lays out only those.
 */
export function historyOf(study: Measured, run: Run, before?: Measured): RunHistory {
  const history = begunHistoryOf(study, run, before);
  // A view that draws an earlier moment does not wait for what `prepareHistory` is taking in.
  if (history.measurements === study.measurements) while (history.advance());
  return history;
}

/** Does the work of `historyOf` ahead of time, in tasks too short to hold up a page. */
export async function prepareHistory(
  study: Measured,
  run: Run,
  before: Measured,
  yieldIfDue: () => Promise<void>,
): Promise<void> {
  const history = begunHistoryOf(study, run, before);
  while (history.advance()) await yieldIfDue();
}
