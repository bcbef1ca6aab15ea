// What was measured before, on the command's disk or in the page's browser. Each checkpoint has a folder.
import { mapConcurrently } from '../../bytes/concurrently';
import { groupBy } from '../../formats/paths';
import type { MeasurementStore } from '../../model/measurement-store';
import type { InputFile } from '../../model/origin';
import type { Pool } from '../pool';
import type { Progress, Recalled, Snapshot } from '../snapshot';
import { contradictedAmong } from './confirm';
import { entriesIn, fileOf, isLasting, withoutPlaces, type Entry } from './entries';
import { identitiesIn, lastingIdsOf, type Identity } from './identity';
import type { Shelf } from './shelf';

const AT_ONCE = 16;

export interface CacheOptions {
  /** With them, the parts of a scan verify a zip between them without reading it again. */
  readonly keepsCrcs?: boolean;
  /** Told of the first thing that could not be written. */
  onFailure?(error: unknown): void;
}

/** What was recalled of one checkpoint, and has not been measured since. */
interface Recollection {
  readonly entries: Set<Entry>;
  isDoubted: boolean;
}

/** Pairs each id of these checkpoints with the one that it has in the cache. */
async function namesOf(identities: readonly Identity[]): Promise<[string, string][]> {
  const lasting = await mapConcurrently(identities, AT_ONCE, lastingIdsOf);
  return identities.flatMap(({ ids }, at) =>
    ids.map((id, place): [string, string] => [id, lasting[at]![place]!]),
  );
}

/** Whatever goes wrong here costs only time: what cannot be recalled is measured again. */
export class Cache {
  /** Something could not be written. */
  hasFailed = false;
  private readonly asked = new WeakSet<Identity>();
  /** By the checkpoint's first id, which outlasts a change of its name or its run. */
  private readonly recollections = new Map<string, Recollection>();
  private readonly recalled = new WeakSet<object>();
  /** Folders that the bytes contradicted. Another writer may have put the same there again. */
  private readonly distrusted = new Set<string>();
  private listed?: Snapshot['catalog'];
  private recalling = Promise.resolve();
  private saving = Promise.resolve();
  private savedUpTo = 0;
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

  /** Writes what has been measured since the last call. */
  save(snapshot: Snapshot): Promise<void> {
    const { revision } = this.store.current;
    return (this.saving = this.saving
      .then(() => this.write(snapshot, revision))
      .catch((error: unknown) => {
        if (!this.hasFailed) this.options.onFailure?.(error);
        this.hasFailed = true;
      }));
  }

  /** Lets go of what was recalled of checkpoints that are no longer open. */
  forgetClosed(snapshot: Snapshot): void {
    if (this.recollections.size === 0) return;
    const open = new Set(identitiesIn(snapshot).flatMap(({ ids }) => ids));
    for (const [id, { entries }] of this.recollections) {
      for (const entry of entries)
        if (!entry.key.split('>').every((part) => open.has(part))) entries.delete(entry);
      if (entries.size === 0) this.recollections.delete(id);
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
    const ids = new Set(contradicted.flatMap(({ key }) => key.split('>')));
    const changed = identitiesIn(snapshot).filter((it) => it.ids.some((id) => ids.has(id)));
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
    let dropped: Promise<Map<string, string>> | undefined;
    await mapConcurrently(unasked, AT_ONCE, async (identity) => {
      const kept = await this.entriesOf(identity);
      if (kept.length === 0) return;
      if (!identity.isDropped) return this.take(identity, kept);
      const ids = await (dropped ??= namesOf(all.filter(({ isDropped }) => isDropped)).then(
        (names) => new Map(names.map(([id, lasting]) => [lasting, id])),
      ));
      const entries = kept.flatMap((entry) => {
        const parts = entry.key.split('>').map((part) => ids.get(part));
        return parts.includes(undefined) ? [] : { ...entry, key: parts.join('>') };
      });
      this.take(identity, entries);
    });
  }

  private take(identity: Identity, kept: readonly Entry[]): void {
    const id = identity.ids[0]!;
    const entries = this.recollections.get(id)?.entries ?? new Set();
    for (const entry of kept) {
      if (this.store.tables[entry.kind].has(entry.key)) continue;
      this.recalled.add(entry.value);
      this.store.put(entry, entry.value);
      entries.add(entry);
    }
    if (entries.size > 0 && !this.recollections.has(id))
      this.recollections.set(id, { entries, isDoubted: identity.isDropped });
  }

  private async write(snapshot: Snapshot, revision: number): Promise<void> {
    const measurements = this.store.current;
    const changes = measurements.changesSince(this.savedUpTo, revision - this.savedUpTo) ?? [];
    this.savedUpTo = revision;
    const fresh = changes.flatMap(({ kind, key }) => {
      const value = measurements[kind].get(key);
      return isLasting(value) && !this.recalled.has(value) ? { kind, key, value } : [];
    });
    if (fresh.length === 0) return;

    const all = identitiesIn(snapshot);
    const wanted = new Set(fresh.flatMap(({ key }) => key.split('>')));
    const involved = all.filter(({ ids }) => ids.some((id) => wanted.has(id)));
    const owners = new Map(involved.flatMap((it) => it.ids.map((id) => [id, it])));
    const names = new Map(await namesOf(involved));
    // A delta lies with the later of its two tensors, and is kept where both are known alike.
    const owned = groupBy(fresh, ({ key }) => {
      const [owner, before = owner] = key
        .split('>')
        .reverse()
        .map((id) => owners.get(id) ?? null);
      return owner?.isDropped === (before?.isDropped ?? false) ? owner : undefined;
    });
    await mapConcurrently([...owned], AT_ONCE, async ([owner, own]) => {
      if (!owner) return;
      const file = fileOf(
        own.map(({ kind, key, value }) => ({
          kind,
          key: key.replace(/[^>]+/g, (id) => names.get(id) ?? id),
          value: this.options.keepsCrcs ? value : withoutPlaces(value),
        })),
      );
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
