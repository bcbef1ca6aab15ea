import { diagnose } from '../diagnose/diagnose';
import { chainsOf, tracksOf } from '../compare/tracks';
import type { OpenedFile } from '../catalog/opened';
import { checkpointsOf, type Catalog } from '../model/checkpoint';
import { clamp } from '../model/clamp';
import { isCancelled } from '../model/errors';
import { checkLimit } from '../model/limits';
import type { Chain } from '../model/measurements';
import type { InputFile } from '../model/origin';
import type { RenameRule } from '../model/track';
import { admit } from './arrivals';
import { catalogOf } from './catalog';

import { openInputs } from './opener';
import type { Pool } from './pool';
import { Scanners } from './scanners';
import { EMPTY_SNAPSHOT, type Activity, type Progress, type Snapshot } from './snapshot';

/** More than this is fetched only when the user asks. */
export const UNASKED_FETCH_BYTES = 32 * 2 ** 20;

/** Redrawing the page takes a core from the scan, so it gets rarer as the scan goes on. */
const REFRESH_MS = { least: 200, most: 1000 };

function activityOf(kind: Activity['kind'], progress: Progress, startedMs: number): Activity {
  const { doneBytes, totalBytes } = progress;
  const seconds = (performance.now() - startedMs) / 1000;
  const secondsLeft =
    seconds > 1 && doneBytes > 0 ? (seconds * (totalBytes - doneBytes)) / doneBytes : null;
  return { kind, doneBytes, totalBytes, secondsLeft };
}

const unfetchedBytesOf = ({ origin }: InputFile): number =>
  origin.kind === 'url' ? origin.size - (origin.head?.size ?? 0) : 0;

/** What a scan of these files would have to fetch. */
const remoteBytesOf = (inputs: readonly InputFile[]): number =>
  inputs.reduce((bytes, file) => bytes + unfetchedBytesOf(file), 0);

/** All that is open, and the work on it. The page and the command each drive one. */
export class Session {
  snapshot: Snapshot = EMPTY_SNAPSHOT;
  private readonly listeners = new Set<(snapshot: Snapshot) => void>();
  readonly scanners: Scanners;
  private opened: readonly OpenedFile[] = [];
  private renames: readonly RenameRule[] = [];
  /** Changes to the set of files run one after another. */
  private changes: Promise<unknown> = Promise.resolve();
  private opening = new AbortController();
  private openingActivity: Activity | null = null;
  private scanning?: { controller: AbortController; done: Promise<void>; startedMs: number };
  private refreshTimer?: ReturnType<typeof setTimeout>;
  private refreshCostMs = 0;
  private fetchedBytes = 0;

  constructor(readonly pool: Pool) {
    this.scanners = new Scanners(pool, () => this.refreshSoon());
    pool.onFetched = (bytes) => {
      this.fetchedBytes += bytes;
      this.refreshSoon();
    };
  }

  /** What a scan would fetch from other hosts, by itself or through the command. */
  get remoteBytes(): number {
    const summaries = new Set(
      this.opened.flatMap(({ restored, input }) => (restored ? input : [])),
    );
    const files = this.snapshot.inputs.filter(({ path }) => !summaries.has(path));
    return remoteBytesOf(files) + (summaries.size > 0 ? (this.scanners.far?.remoteBytes ?? 0) : 0);
  }

  /** The scan would fetch so much that it starts only when the user asks. */
  get needsConsent(): boolean {
    return !this.snapshot.complete && this.remoteBytes > UNASKED_FETCH_BYTES;
  }

  subscribe(listener: (snapshot: Snapshot) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** Resolves once the files are listed, with their scan begun. `replace` closes all others. */
  open(arrivals: readonly InputFile[], { replace = false } = {}): Promise<void> {
    return this.change((inputs) => {
      if (replace) inputs.clear();
      checkLimit('files', inputs.size + arrivals.length);
      for (const file of admit(inputs, arrivals)) inputs.set(file.path, file);
    });
  }

  /** Takes paths of files, or of members of an archive, which closes whole. */
  close(paths: readonly string[]): Promise<void> {
    return this.change((inputs) => {
      const closing = new Set(paths);
      for (const path of paths) inputs.delete(path);
      for (const file of this.opened) {
        const held = file.restored
          ? checkpointsOf(file.restored.catalog).flatMap(({ files }) => files)
          : [];
        if ([file.path, ...held].some((path) => closing.has(path))) inputs.delete(file.input);
      }
    });
  }

  closeAll(): Promise<void> {
    this.cancel();
    return this.change((inputs) => inputs.clear());
  }

  /** Stops opening and scanning. What is listed and measured stays. */
  cancel(): void {
    this.opening.abort();
    this.opening = new AbortController();
    this.scanning?.controller.abort();
  }

  /** Starts or resumes the scan, and resolves when all is measured or the user has cancelled. */
  async scan(): Promise<Snapshot> {
    await this.changes;
    if (!this.scanning && !this.snapshot.complete) this.startScan();
    while (this.scanning) {
      await this.scanning.done;
      await this.changes;
    }
    return this.snapshot;
  }

  /** Measures these now: what the user looks at, or a comparison that the scan does not make. */
  async measure(chains: readonly Chain[], signal?: AbortSignal): Promise<void> {
    const before = this.scanners.near.store.current;
    await this.scanners.measure(chains, signal);
    if (!this.scanning || this.scanners.near.store.current === before) return;
    clearTimeout(this.refreshTimer);
    this.refreshTimer = setTimeout(() => this.refresh(), this.refreshCostMs);
  }

  setRenames(renames: readonly RenameRule[]): void {
    if (JSON.stringify(renames) === JSON.stringify(this.renames)) return;
    this.renames = renames;
    this.list(this.snapshot.inputs, this.snapshot.catalog);
  }

  private change(edit: (inputs: Map<string, InputFile>) => void): Promise<void> {
    const { signal } = this.opening;
    const change = this.changes.then(() => this.applyChange(edit, signal));
    this.changes = change.catch(() => undefined);
    return change;
  }

  private async applyChange(
    edit: (inputs: Map<string, InputFile>) => void,
    signal: AbortSignal,
  ): Promise<void> {
    const before = new Map(this.snapshot.inputs.map((file) => [file.path, file]));
    const after = new Map(before);
    edit(after);
    const differs = (path: string): boolean => before.get(path) !== after.get(path);
    const stale = new Set([...before.keys(), ...after.keys()].filter(differs));
    if (stale.size === 0) return;
    for (const file of this.opened) if (file.references.some(differs)) stale.add(file.input);

    const inputs = [...after.values()];
    const startedMs = performance.now();
    const onProgress = (progress: Progress | null): void => {
      this.openingActivity = progress && activityOf('opening', progress, startedMs);
      this.publish({});
    };
    try {
      onProgress({ doneBytes: 0, totalBytes: 0 });
      const toOpen = inputs.filter((file) => stale.has(file.path));
      const fresh = await openInputs(this.pool, toOpen, inputs, { signal, onProgress });
      signal.throwIfAborted();
      const opened = [...this.opened.filter((file) => !stale.has(file.input)), ...fresh];
      const catalog = catalogOf(opened);
      this.opened = opened;
      this.openingActivity = null;
      for (const { restored, contents } of fresh)
        this.scanners.near.store.add(
          restored?.measurements ?? { statistics: contents?.statistics },
        );
      this.list(inputs, catalog);
      if ([...before.keys()].some(differs)) this.forgetClosed();
    } catch (error) {
      onProgress(null);
      if (!isCancelled(error)) throw error;
    }
  }

  private list(inputs: readonly InputFile[], catalog: Catalog): void {
    this.scanning?.controller.abort();
    this.scanning = undefined;
    const tracks = new Map(catalog.runs.map((run) => [run, tracksOf(run, this.renames)]));
    this.snapshot = {
      ...this.snapshot,
      inputs,
      catalog,
      tracks,
      complete: catalog.runs.length === 0,
    };
    if (!this.snapshot.complete && !this.needsConsent) this.startScan();
    else this.refresh();
  }

  private forgetClosed(): void {
    const { catalog, inputs } = this.snapshot;
    const tensors = checkpointsOf(catalog).flatMap((checkpoint) => checkpoint.tensors);
    this.scanners.near.store.forgetAllBut(new Set(tensors.map((tensor) => tensor.id)));
    if (inputs.length === 0) this.fetchedBytes = 0;
    this.pool.release();
    this.refresh();
  }

  private startScan(): void {
    const controller = new AbortController();
    const chains = [...this.snapshot.tracks.values()].flatMap(chainsOf);
    const { runs } = this.snapshot.catalog;
    const done = this.scanners.scan(chains, runs, controller.signal).then(async (complete) => {
      if (complete) {
        const measurements = this.scanners.near.store.current;
        const { wanted = [] } = diagnose({ ...this.snapshot, measurements, complete });
        await this.scanners.measure(wanted, controller.signal);
      }
      if (this.scanning?.controller !== controller) return;
      this.scanning = undefined;
      this.snapshot = { ...this.snapshot, complete };
      this.refresh();
    });
    this.scanning = { controller, done, startedMs: performance.now() };
    this.refresh();
  }

  /** The longer a refresh takes on a large run, the rarer they are. */
  private refreshSoon(): void {
    const scanMs = this.scanning && performance.now() - this.scanning.startedMs;
    const delay =
      scanMs === undefined
        ? this.refreshCostMs
        : Math.max(clamp(scanMs, REFRESH_MS.least, REFRESH_MS.most), this.refreshCostMs * 10);
    this.refreshTimer ??= setTimeout(() => this.refresh(), delay);
  }

  private refresh(): void {
    clearTimeout(this.refreshTimer);
    this.refreshTimer = undefined;
    const startedMs = performance.now();
    const measurements = this.scanners.near.store.current;
    this.publish({ measurements, diagnosis: diagnose({ ...this.snapshot, measurements }) });
    this.refreshCostMs = performance.now() - startedMs;
  }

  private publish(change: Partial<Snapshot>): void {
    const progress = this.scanners.progress ?? { doneBytes: 0, totalBytes: 0 };
    const scanActivity = this.scanning
      ? activityOf('scanning', progress, this.scanning.startedMs)
      : null;
    const activity = this.openingActivity ?? scanActivity;
    this.snapshot = { ...this.snapshot, ...change, activity, fetchedBytes: this.fetchedBytes };
    for (const listener of this.listeners) listener(this.snapshot);
  }
}
