// Keeps a copy of a catalog and its measurements up to date across a thread or a network. Only what
// is new is sent, in messages that each take a few milliseconds to receive.
import { checkpointsOf, type Catalog } from '../model/checkpoint';
import { MeasurementStore } from '../model/measurement-store';
import type { Change, Measure, Measurements } from '../model/measurements';
import { patchBetween, patched, type Patch } from './patch';

const TENSORS_IN_AN_UPDATE = 2000;
const ENTRIES_IN_AN_UPDATE = 1000;

interface Listing {
  readonly catalog: Catalog;
}

export interface Update {
  readonly patch?: Patch;
  /** Further patches follow before the state is whole. */
  readonly isPartial?: boolean;
  /** An undefined value takes the entry away. */
  readonly entries?: readonly (readonly [kind: Measure, key: string, value: unknown])[];
}

export const isSentInParts = (catalog: Catalog): boolean =>
  checkpointsOf(catalog).reduce((sum, { tensors }) => sum + tensors.length, 0) >
  TENSORS_IN_AN_UPDATE;

/** The catalogs on the way from one to the other, each with a few more tensors. */
function* stepsBetween(before: Catalog, after: Catalog): Generator<Catalog> {
  if (before === after) return;
  const known = new Set(before.runs.flatMap((run) => run.checkpoints.map(({ id }) => id)));
  for (let allowed = TENSORS_IN_AN_UPDATE; ; allowed += TENSORS_IN_AN_UPDATE) {
    let left = allowed;
    const runs = after.runs.map((run) => ({
      ...run,
      checkpoints: run.checkpoints.flatMap((checkpoint) => {
        if (known.has(checkpoint.id)) return checkpoint;
        const room = left;
        left -= checkpoint.tensors.length;
        if (left >= 0) return checkpoint;
        return room > 0 ? { ...checkpoint, tensors: checkpoint.tensors.slice(0, room) } : [];
      }),
    }));
    if (left >= 0) return;
    yield { ...after, runs };
  }
}

function everythingIn(measurements: Measurements): Change[] {
  return Object.entries(measurements).flatMap(([kind, table]) =>
    table instanceof Map ? [...table.keys()].map((key) => ({ kind, key }) as Change) : [],
  );
}

/** The sending side, one for each receiver. */
export class Feed<State extends Listing> {
  private revision = 0;

  /** `sent` is the state that the receiver begins with. */
  constructor(private sent: State) {}

  /** The state, and then the measurements. Take them all before asking for more. */
  *updatesTo(state: State, measurements: Measurements): Generator<Update> {
    for (const catalog of stepsBetween(this.sent.catalog, state.catalog))
      yield { patch: this.advance({ ...this.sent, catalog }), isPartial: true };
    yield { patch: this.advance(state) };

    const wanted = measurements.revision - this.revision;
    const changes = measurements.changesSince(this.revision, wanted) ?? everythingIn(measurements);
    this.revision = measurements.revision;
    for (let at = 0; at < changes.length; at += ENTRIES_IN_AN_UPDATE) {
      const some = changes.slice(at, at + ENTRIES_IN_AN_UPDATE);
      yield { entries: some.map(({ kind, key }) => [kind, key, measurements[kind].get(key)]) };
    }
  }

  private advance(state: State): Patch | undefined {
    const patch = patchBetween(this.sent, state);
    this.sent = state;
    return patch;
  }
}

/** The receiving side. */
export class Mirror<State extends Listing> {
  private draft: State;

  constructor(
    /** The latest that arrived whole. */
    public state: State,
    readonly store = new MeasurementStore(),
  ) {
    this.draft = state;
  }

  take({ patch, isPartial, entries }: Update): void {
    for (const [kind, key, value] of entries ?? []) this.store.put({ kind, key }, value);
    this.draft = patched(this.draft, patch);
    if (!isPartial) this.state = this.draft;
  }
}
