// Keeps a copy of a catalog and its measurements up to date across a thread or a network. Only what
// is new is sent, in messages that each take a few milliseconds to receive.
import { checkpointsOf, type Catalog, type Checkpoint } from '../model/checkpoint';
import { MeasurementStore } from '../model/measurement-store';
import type { Change, Delta, Measure, Measurements, Statistics } from '../model/measurements';
import type { Tensor } from '../model/tensor';
import { DELTAS, pack, STATISTICS, unpack, type Packed } from './packing/measurements';
import { packTensors, tensorUnpacker, type PackedTensors } from './packing/tensors';
import { patchBetween, patched, type Patch } from './patch';

const TENSORS_IN_AN_UPDATE = 4000;
const ENTRIES_IN_AN_UPDATE = 2000;

interface Listing {
  readonly catalog: Catalog;
}

export interface Update {
  /** More of the tensors of new checkpoints, by their ids. The next patch lists those without any. */
  readonly tensors?: readonly (readonly [checkpoint: string, list: PackedTensors])[];
  readonly patch?: Patch;
  /** A value that is undefined takes its entry away. */
  readonly statistics?: readonly [keys: readonly string[], values: Packed<Statistics>];
  readonly deltas?: readonly [keys: readonly string[], values: Packed<Delta>];
  readonly entries?: readonly (readonly [kind: Measure, key: string, value: unknown])[];
}

export const isSentInParts = (catalog: Catalog): boolean =>
  checkpointsOf(catalog).reduce((sum, { tensors }) => sum + tensors.length, 0) >
  TENSORS_IN_AN_UPDATE;

/** The runs that have none of these checkpoints keep their identity. */
function withTensors<State extends Listing>(
  state: State,
  lists: ReadonlyMap<string, readonly Tensor[]>,
): State {
  if (lists.size === 0) return state;
  const filled = (it: Checkpoint): Checkpoint =>
    lists.has(it.id) ? { ...it, tensors: lists.get(it.id)! } : it;
  const runs = state.catalog.runs.map((run) =>
    run.checkpoints.some(({ id }) => lists.has(id))
      ? { ...run, checkpoints: run.checkpoints.map(filled) }
      : run,
  );
  return { ...state, catalog: { ...state.catalog, runs } };
}

/** Those that were rewritten count as new. */
function newCheckpoints(before: Catalog, after: Catalog): Checkpoint[] {
  if (before === after) return [];
  const known = new Map(checkpointsOf(before).map(({ id, tensors }) => [id, tensors[0]?.id]));
  return checkpointsOf(after).filter(
    ({ id, tensors }) => tensors.length > 0 && known.get(id) !== tensors[0]!.id,
  );
}

function* tensorUpdates(checkpoints: readonly Checkpoint[]): Generator<Update> {
  let [lists, room]: [[string, PackedTensors][], number] = [[], TENSORS_IN_AN_UPDATE];
  for (const { id, tensors } of checkpoints) {
    // Cut at the same places in each checkpoint, so that the parts can share their names.
    for (let at = 0; at < tensors.length; at += TENSORS_IN_AN_UPDATE) {
      const some = tensors.slice(at, at + TENSORS_IN_AN_UPDATE);
      if (some.length > room) {
        yield { tensors: lists };
        [lists, room] = [[], TENSORS_IN_AN_UPDATE];
      }
      lists.push([id, packTensors(some)]);
      room -= some.length;
    }
  }
  if (lists.length > 0) yield { tensors: lists };
}

function everythingIn(measurements: Measurements): Change[] {
  return Object.entries(measurements).flatMap(([kind, table]) =>
    table instanceof Map ? [...table.keys()].map((key) => ({ kind, key }) as Change) : [],
  );
}

/** The sending side, one for each receiver. */
export class Feed<State extends Listing> {
  private revision = 0;

  constructor(
    /** The state that the receiver begins with. */
    private sent: State,
    /** What the receiver needs of a tensor's statistics. */
    private readonly trim = (statistics: Statistics): Statistics => statistics,
  ) {}

  /** The state, and then the measurements. Take them all before asking for more. */
  *updatesTo(state: State, measurements: Measurements): Generator<Update> {
    const arrivals = newCheckpoints(this.sent.catalog, state.catalog);
    yield* tensorUpdates(arrivals);
    const bare = withTensors(state, new Map(arrivals.map(({ id }) => [id, []])));
    const patch = patchBetween(this.sent, bare);
    this.sent = state;
    yield { patch };

    const wanted = measurements.revision - this.revision;
    const changes = measurements.changesSince(this.revision, wanted) ?? everythingIn(measurements);
    this.revision = measurements.revision;
    for (let at = 0; at < changes.length; at += ENTRIES_IN_AN_UPDATE)
      yield this.entriesOf(changes.slice(at, at + ENTRIES_IN_AN_UPDATE), measurements);
  }

  private entriesOf(changes: readonly Change[], tables: Measurements): Update {
    const keysOf = (wanted: Measure): string[] =>
      changes.filter(({ kind }) => kind === wanted).map(({ key }) => key);
    const [ids, pairs] = [keysOf('statistics'), keysOf('deltas')];
    const statistics = ids.map((id) => tables.statistics.get(id)).map((it) => it && this.trim(it));
    const deltas = pairs.map((key) => tables.deltas.get(key));
    return {
      statistics: [ids, pack(STATISTICS, statistics)],
      deltas: [pairs, pack(DELTAS, deltas)],
      entries: changes
        .filter(({ kind }) => kind !== 'statistics' && kind !== 'deltas')
        .map(({ kind, key }) => [kind, key, tables[kind].get(key)]),
    };
  }
}

/** The receiving side. */
export class Mirror<State extends Listing> {
  private readonly arriving = new Map<string, Tensor[]>();
  private unpackTensors = tensorUnpacker();

  constructor(
    /** The latest that arrived whole. */
    public state: State,
    readonly store = new MeasurementStore(),
  ) {}

  take({ tensors, patch, statistics, deltas, entries = [] }: Update): void {
    for (const [id, list] of tensors ?? []) {
      if (!this.arriving.has(id)) this.arriving.set(id, []);
      this.arriving.get(id)!.push(...this.unpackTensors(list));
    }
    if (!tensors) {
      this.state = withTensors(patched(this.state, patch), this.arriving);
      this.arriving.clear();
      this.unpackTensors = tensorUnpacker();
    }
    if (statistics) this.put('statistics', statistics[0], unpack(STATISTICS, statistics[1]));
    if (deltas) this.put('deltas', deltas[0], unpack(DELTAS, deltas[1]));
    for (const [kind, key, value] of entries) this.store.put({ kind, key }, value);
  }

  private put(kind: Measure, keys: readonly string[], values: readonly unknown[]): void {
    for (const [at, key] of keys.entries()) this.store.put({ kind, key }, values[at]);
  }
}
