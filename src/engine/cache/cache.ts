// What was measured before, on the command's disk or in the page's browser. Each checkpoint has a folder.
import { max } from 'd3';
import { mapConcurrently } from '../../bytes/concurrently';
import { groupBy } from '../../formats/paths';
import { clamp } from '../../model/clamp';
import type { MeasurementStore } from '../../model/measurement-store';
import type { Measure } from '../../model/measurements';
import type { InputFile } from '../../model/origin';
import type { Pool } from '../pool';
import type { Progress, Recalled, Snapshot } from '../snapshot';
import { contradictedAmong } from './confirm';
import { entriesIn, fileOf, isLasting, type Entry } from './entries';
import { identitiesIn, lastingStemsOf, stemOf, type Identity } from './identity';
import type { Shelf } from './shelf';

/** Of checkpoints, and of the tensors that they have between them. */
const AT_ONCE = { checkpoints: 16, tensors: 100_000 };

export interface CacheOptions {
  /** With them, the parts of a scan verify a zip between them without reading it again. */
  readonly keepsCrcs?: boolean;
  /** Holds on to what it recalls, so that `confirm` can hold that against the bytes. */
  readonly confirms?: boolean;
  /** Told of the first thing that could not be written. */
  onFailure?(error: unknown): void;
}

/** What was recalled of one checkpoint, and has not been measured since. */
interface Recollection {
  readonly entries: Set<Entry>;
  isDoubted: boolean;
}

const stemsIn = (key: string): string[] => key.split('>').map(stemOf);

const ownersAmong = (identities: readonly Identity[]): Map<string, Identity> =>
  new Map(identities.flatMap((it) => it.stems.map((stem) => [stem, it])));

/** Pairs the stems of those that were dropped with their names in the cache. */
async function namesAmong(identities: readonly Identity[]): Promise<[string, string][]> {
  const dropped = identities.filter(({ isDropped }) => isDropped);
  const lasting = await mapConcurrently(dropped, AT_ONCE.checkpoints, lastingStemsOf);
  return dropped.flatMap(({ stems }, at) =>
    stems.map((stem, place): [string, string] => [stem, lasting[at]![place]!]),
  );
}

/** Leaves out the entries that have a stem without a name. */
const renamed = (entries: readonly Entry[], names: ReadonlyMap<string, string>): Entry[] =>
  entries
    .filter(({ key }) => stemsIn(key).every((stem) => names.has(stem)))
    .map(({ kind, key, value }) => ({
      kind,
      key: key.replace(/(?<=^|>)[^.>]+/g, (stem) => names.get(stem)!),
      value,
    }));

/** Whatever goes wrong here costs only time: what cannot be recalled is measured again. */
export class Cache {
  /** Something could not be written. */
  hasFailed = false;
  private readonly asked = new WeakSet<Identity>();
  /** By the checkpoint's first stem, which outlasts a change of its name or its run. */
  private readonly recollections = new Map<string | undefined, Recollection>();
  /** Folders that the bytes contradicted. Another writer may have put the same there again. */
  private readonly distrusted = new Set<string>();
  private readonly unsaved = new Map<Measure, Set<string>>();
  private notedUpTo = 0;
  private listed?: Snapshot['catalog'];
  private recalling = Promise.resolve();
  private saving = Promise.resolve();
  private bytesSinceTrim = Infinity;

  constructor(
    private readonly shelf: Shelf,
    private readonly store: MeasurementStore,
    private readonly options: CacheOptions = {},
  ) {}

  get standing(): Recalled | undefined {
    const all = [...this.recollections.values()];
    if (all.length === 0) return undefined;
    return all.some(({ isDoubted }) => isDoubted) ? 'unconfirmed' : 'trusted';
  }

  /** Puts into the store what was measured of these files before. */
  recall(snapshot: Snapshot): Promise<void> {
    if (snapshot.catalog !== this.listed)
      this.recalling = this.recalling.then(() => this.read(snapshot));
    this.listed = snapshot.catalog;
    return this.recalling;
  }

  /** Notes what there is to save. The store remembers only its latest changes. */
  note(): void {
    const measurements = this.store.current;
    for (const { kind, key } of measurements.changesSince(this.notedUpTo) ?? [])
      if (!this.unsaved.get(kind)?.add(key)) this.unsaved.set(kind, new Set([key]));
    this.notedUpTo = measurements.revision;
  }

  /** Writes what has been measured since the last call. */
  save(snapshot: Snapshot): Promise<void> {
    this.note();
    return (this.saving = this.saving
      .then(() => this.write(snapshot))
      .catch((error: unknown) => {
        if (!this.hasFailed) this.options.onFailure?.(error);
        this.hasFailed = true;
      }));
  }

  /** Lets go of what was recalled of checkpoints that are no longer open. */
  forgetClosed(snapshot: Snapshot): void {
    if (this.recollections.size === 0) return;
    const open = ownersAmong(identitiesIn(snapshot));
    for (const [stem, { entries }] of this.recollections) {
      for (const entry of entries) {
        const isOpen = stemsIn(entry.key).every((it) => open.has(it));
        if (!isOpen || !this.store.tables[entry.kind].has(entry.key)) entries.delete(entry);
      }
      if (entries.size === 0) this.recollections.delete(stem);
    }
  }

  doubtAll(): void {
    for (const recollection of this.recollections.values()) recollection.isDoubted = true;
  }

  /** Measures again what is in doubt. Gives the files that turned out to have changed. */
  async confirm(
    snapshot: Snapshot,
    pool: Pool,
    signal: AbortSignal,
    onProgress: (progress: Progress | null) => void,
  ): Promise<InputFile[]> {
    this.forgetClosed(snapshot);
    const doubted = [...this.recollections.values()].filter(({ isDoubted }) => isDoubted);
    const holders = new Map(doubted.flatMap((it) => [...it.entries].map((entry) => [entry, it])));
    const contradicted = await contradictedAmong([...holders.keys()], snapshot, pool, {
      signal,
      onProgress,
      onConfirmed: (entry) => holders.get(entry)!.entries.delete(entry),
    });
    this.forgetClosed(snapshot);
    const stems = new Set(contradicted.flatMap(({ key }) => stemsIn(key)));
    const changed = identitiesIn(snapshot).filter((it) => it.stems.some((one) => stems.has(one)));
    for (const { folder } of changed) {
      this.distrusted.add(folder);
      await this.shelf.remove(folder).catch(() => undefined);
    }
    return [...new Set(changed.flatMap(({ inputs }) => inputs))];
  }

  private async entriesOf({ folder }: Identity): Promise<Entry[]> {
    try {
      return this.distrusted.has(folder) ? [] : (await this.shelf.read(folder)).flatMap(entriesIn);
    } catch {
      await this.shelf.remove(folder).catch(() => undefined);
      return [];
    }
  }

  private async read(snapshot: Snapshot): Promise<void> {
    const all = identitiesIn(snapshot);
    const unasked = all.filter((it) => !this.asked.has(it));
    for (const identity of unasked) this.asked.add(identity);
    const largest = max(unasked, ({ tensors }) => tensors) ?? 1;
    const width = clamp(Math.floor(AT_ONCE.tensors / largest), 1, AT_ONCE.checkpoints);
    // Only once something is found, so that a first opening reads no samples.
    let stems: Promise<Map<string, string>> | undefined;
    await mapConcurrently(unasked, width, async (identity) => {
      const kept = await this.entriesOf(identity);
      if (kept.length === 0) return;
      if (!identity.isDropped) return this.take(identity, kept);
      stems ??= namesAmong(all).then((names) => new Map(names.map(([own, name]) => [name, own])));
      this.take(identity, renamed(kept, await stems));
    });
  }

  private take({ stems: [stem], isDropped }: Identity, kept: readonly Entry[]): void {
    this.note();
    const entries = this.recollections.get(stem)?.entries ?? new Set();
    for (const entry of kept) {
      if (!isDropped) this.unsaved.get(entry.kind)?.delete(entry.key);
      if (this.store.tables[entry.kind].has(entry.key)) continue;
      this.store.put(entry, entry.value);
      if (this.options.confirms) entries.add(entry);
    }
    this.notedUpTo = this.store.current.revision;
    if (entries.size > 0 && !this.recollections.has(stem))
      this.recollections.set(stem, { entries, isDoubted: isDropped });
  }

  private async write(snapshot: Snapshot): Promise<void> {
    const fresh: Entry[] = [];
    for (const [kind, keys] of this.unsaved) {
      for (const key of keys) {
        const value = this.store.tables[kind].get(key);
        if (isLasting(value)) fresh.push({ kind, key, value });
      }
    }
    this.unsaved.clear();
    if (fresh.length === 0) return;

    const all = identitiesIn(snapshot);
    const owners = ownersAmong(all);
    const names = new Map(await namesAmong(all));
    // A delta lies with the later of its two tensors.
    const owned = groupBy(fresh, ({ key }) =>
      owners.get(stemOf(key.slice(key.lastIndexOf('>') + 1))),
    );
    await mapConcurrently([...owned], AT_ONCE.checkpoints, async ([owner, own]) => {
      if (!owner) return;
      const file = fileOf(owner.isDropped ? renamed(own, names) : own, !!this.options.keepsCrcs);
      await this.shelf.add(owner.folder, file);
      this.bytesSinceTrim += file.length;
    });
    if (this.bytesSinceTrim > this.shelf.mostBytes / 16) await this.trim();
  }

  /** Removes the checkpoints that were used longest ago. Another writer may be doing the same. */
  private async trim(): Promise<void> {
    this.bytesSinceTrim = 0;
    let keptBytes = 0;
    for (const { folder, bytes } of (await this.shelf.list()).sort((a, b) => b.usedMs - a.usedMs))
      if ((keptBytes += bytes) > this.shelf.mostBytes) await this.shelf.remove(folder);
  }
}
