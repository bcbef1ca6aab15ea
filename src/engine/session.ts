import { max } from 'd3';
import { arranged } from '../catalog/arrangement';
import { contentsOf } from '../catalog/opened';
import { historyOf } from '../compare/history';
import { chainsOf } from '../compare/tracks';
import { diagnose } from '../diagnose/diagnose';
import { checkpointsOf, EMPTY_CATALOG, everyTensorOf, type Catalog } from '../model/checkpoint';
import { clamp } from '../model/clamp';
import { isCancelled } from '../model/errors';
import type { Diagnosis } from '../model/finding';
import { MeasurementStore } from '../model/measurement-store';
import type { Chain } from '../model/measurements';
import type { InputFile } from '../model/origin';
import type { Study } from '../model/study';
import type { Open } from './batch';
import type { Cache } from './cache/cache';
import { OpenFiles, requireCheckpoint, type Sightings } from './open-files';
import { openInputs } from './opener';
import { reusing } from './patch';
import type { Pool } from './pool';
import type { Remote } from './remote';
import { Scanner } from './scanner';
import { activityOf, EMPTY_SNAPSHOT, isEmpty, UNASKED_FETCH_BYTES } from './snapshot';
import type { Activity, Progress, Settings, Snapshot } from './snapshot';
import { haveSameTracks, tracksIn } from './tracking';
import { unmeasured } from './unmeasured';
import { unverified } from './verifier';

/** Redrawing the page takes a core from the scan, so it gets rarer as the scan goes on. */
const REFRESH_MS = { least: 200, most: 1000, forEachTensor: 0.025 };
/** How often a diagnosis may ask for further comparisons. */
const WANTED_ROUNDS = 4;

export interface OpenOptions {
  /** Closes all others. */
  readonly replace?: boolean;
  /** Rejects, and changes nothing, unless they hold a checkpoint by themselves. */
  readonly onlyCheckpoints?: boolean;
}

interface Scan {
  readonly controller: AbortController;
  readonly startedMs: number;
  done?: Promise<void>;
  /** Of the reading that confirms what was recalled. */
  progress?: Progress | null;
}

function unfetchedBytesOf({ origin }: InputFile): number {
  if (origin.kind === 'url') return origin.size - (origin.head?.size ?? 0);
  return origin.kind === 'kernel' ? origin.size : 0;
}

/** All that is open, and the work on it. The page's worker and the command each drive one. */
export class Session {
  snapshot: Snapshot = EMPTY_SNAPSHOT;
  /** Without this, opening only lists. */
  scansUnasked = true;
  /** Without this, the diagnosis waits for the end of the scan. */
  diagnosesEarly = true;
  cache?: Cache;
  /** A scan waits for this. */
  beforeScan?: () => Promise<void>;
  private readonly listeners = new Set<(snapshot: Snapshot) => void>();
  private readonly scanner: Scanner;
  private files = new OpenFiles();
  private remote?: Remote;
  private served = EMPTY_CATALOG;
  /** Changes to the set of files run one after another. */
  private changes: Promise<unknown> = Promise.resolve();
  private opening = new AbortController();
  private openingActivity: Activity | null = null;
  private scanning?: Scan;
  /** All of these is measured or recalled. */
  private known?: Study['tracks'];
  private diagnosed?: { study: Study; diagnosis: Diagnosis };
  private refreshTimer?: ReturnType<typeof setTimeout>;
  private refreshCostMs = 0;
  private fetchedBytes = 0;

  constructor(
    readonly pool: Pool,
    readonly store = new MeasurementStore(),
  ) {
    this.scanner = new Scanner(pool, this.store, () => this.refreshSoon());
    pool.onFetched = (bytes) => {
      this.fetchedBytes += bytes;
      this.refreshSoon();
    };
  }

  subscribe(listener: (snapshot: Snapshot) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** Resolves once the files are listed, with their scan begun. */
  open(arrivals: readonly InputFile[], options: OpenOptions = {}): Promise<void> {
    return this.change(async (open) => {
      if (options.onlyCheckpoints) await requireCheckpoint(arrivals, open);
      if (options.replace) this.leaveCommand();
      return (options.replace ? new OpenFiles() : this.files).adding(arrivals, open);
    });
  }

  update(seen: Sightings): Promise<void> {
    return this.change((open) => this.files.updating(seen, this.store.current, open));
  }

  close(paths: readonly string[], batch?: string): Promise<void> {
    return this.change((open) =>
      this.files.closingPaths(paths, batch, this.snapshot.catalog, open),
    );
  }

  closeCheckpoint(id: string): Promise<void> {
    return this.change((open) => {
      const { catalog } = this.snapshot;
      return this.files.closing(
        checkpointsOf(catalog).filter((it) => it.id === id),
        catalog,
        open,
      );
    });
  }

  closeAll(): Promise<void> {
    this.cancel();
    this.leaveCommand();
    return this.change(async () => new OpenFiles());
  }

  /** Lists a command's files beside its own. The remote then calls `remoteChanged`. */
  follow(remote: Remote): void {
    this.remote = remote;
    this.publish();
  }

  remoteChanged(): void {
    const { complete, needsConsent } = this.snapshot;
    // Another page may have had the command fetch it all.
    const isAllowedNow = !complete && needsConsent && this.unfetchedBytes <= UNASKED_FETCH_BYTES;
    if (this.remote?.catalog !== this.served) this.list();
    if (isAllowedNow && !this.scanning) this.startScan();
    this.refreshSoon();
  }

  configure(changes: Partial<Settings>): void {
    const settings = reusing(this.snapshot.settings, { ...this.snapshot.settings, ...changes });
    if (settings === this.snapshot.settings) return;
    this.snapshot = { ...this.snapshot, settings };
    this.list();
  }

  /** Stops opening and scanning. What is listed and measured stays. */
  cancel(): void {
    this.opening.abort();
    this.opening = new AbortController();
    this.stopScan();
  }

  stopScan(): void {
    this.scanning?.controller.abort();
  }

  /** Starts or resumes the scan, and resolves when all is measured or the user has cancelled. */
  async scan(): Promise<Snapshot> {
    await this.changes;
    const isRunning = this.scanning?.controller.signal.aborted === false;
    if (!isRunning && !this.snapshot.complete) this.startScan();
    while (this.scanning) {
      await this.scanning.done;
      await this.changes;
    }
    return this.snapshot;
  }

  /** Holds all that was recalled against the bytes. */
  readAgain(): Promise<Snapshot> {
    this.cache?.doubtAll();
    this.snapshot = { ...this.snapshot, complete: false };
    return this.scan();
  }

  /** Measures these now, where their bytes are, ahead of the scan. */
  async measure(chains: readonly Chain[], signal?: AbortSignal): Promise<void> {
    await this.cache?.recall(this.snapshot);
    const { remote, store } = this;
    const wanted = remote ? unmeasured(chains, store.current) : chains;
    const served = new Set(wanted.filter((chain) => remote?.holds(chain)));
    await Promise.all([
      remote?.measure([...served], signal),
      this.scanner.measure(
        wanted.filter((chain) => !served.has(chain)),
        signal,
      ),
    ]);
  }

  private leaveCommand(): void {
    this.remote?.close();
    this.remote = undefined;
  }

  private get unfetchedBytes(): number {
    const summaries = new Set(
      this.files.batches.flatMap(({ opened }) =>
        opened.flatMap((it) => (it.kind === 'summary' ? it.input : [])),
      ),
    );
    return this.snapshot.inputs
      .filter(({ path }) => !summaries.has(path))
      .reduce((bytes, file) => bytes + unfetchedBytesOf(file), this.remote?.unfetchedBytes ?? 0);
  }

  private change(edit: (open: Open) => Promise<OpenFiles>): Promise<void> {
    const { signal } = this.opening;
    const change = this.changes.then(() => this.applyChange(edit, signal));
    this.changes = change.catch(() => undefined);
    return change;
  }

  private async applyChange(
    edit: (open: Open) => Promise<OpenFiles>,
    signal: AbortSignal,
  ): Promise<void> {
    const startedMs = performance.now();
    const onProgress = (progress: Progress | null): void => {
      this.openingActivity = progress && activityOf('opening', progress, startedMs);
      this.publish();
    };
    const open: Open = async (files, everything) => {
      if (files.length > 0) onProgress({ doneBytes: 0, totalBytes: 0 });
      const opened = await openInputs(this.pool, files, everything, { signal, onProgress });
      for (const file of opened)
        this.store.add(
          file.kind === 'summary'
            ? file.restored.measurements
            : { statistics: contentsOf(file)?.statistics },
        );
      return opened;
    };
    try {
      const files = await edit(open);
      signal.throwIfAborted();
      this.files = files;
      this.openingActivity = null;
      this.list();
    } catch (error) {
      onProgress(null);
      if (!isCancelled(error)) throw error;
    }
  }

  /** What did not change keeps its identity, and with that all that was worked out for it. */
  private list(): void {
    const before = this.snapshot;
    this.served = this.remote?.catalog ?? EMPTY_CATALOG;
    const catalog = reusing(
      before.catalog,
      arranged(this.files.catalogBeside(this.served), before.settings.moves),
    );
    const inputs = reusing(before.inputs, this.files.inputs);
    const made = tracksIn(catalog, before.settings.renames, before.catalog);
    const isTracked = haveSameTracks(made, before.tracks);
    const tracks = isTracked && catalog === before.catalog ? before.tracks : made;
    this.snapshot = { ...before, inputs, catalog, tracks };
    for (const run of this.diagnosesEarly ? catalog.runs : [])
      historyOf({ tracks, measurements: this.store.current }, run, before);
    if (this.forgetClosed(before.catalog)) this.stopScan();
    if (isEmpty(this.snapshot)) this.fetchedBytes = 0;

    // A log that has grown needs no scan, unless it makes the diagnosis ask for something.
    const complete = catalog.runs.length === 0 || (before.complete && isTracked && !this.wanted());
    this.snapshot = { ...this.snapshot, complete };
    const isRunning = this.scanning?.controller.signal.aborted === false;
    // A scan that the user cancelled stays so until there are other checkpoints.
    const isDue = this.scansUnasked && (!isTracked || before.complete);
    if (!complete && isDue && !isRunning && this.unfetchedBytes <= UNASKED_FETCH_BYTES)
      this.startScan();
    else this.refresh();
    if (isDue && this.snapshot.needsConsent) void this.scanIfRecalled();
  }

  /** What the cache holds whole needs no fetching, and so no consent. */
  private async scanIfRecalled(): Promise<void> {
    if (!this.cache || this.remote) return;
    const { catalog, tracks } = this.snapshot;
    await this.cache.recall(this.snapshot);
    if (tracks !== this.snapshot.tracks || this.scanning) return;
    const left = [
      ...unmeasured([...tracks.values()].flatMap(chainsOf), this.store.current),
      ...unverified(checkpointsOf(catalog), this.store.current),
    ];
    if (left.length === 0) this.startScan();
    else this.refresh();
  }

  /** Gives whether any tensor was closed. */
  private forgetClosed(before: Catalog): boolean {
    const checkpoints = checkpointsOf(this.snapshot.catalog);
    const staying = new Set(checkpoints);
    const left = checkpointsOf(before).filter((it) => !staying.has(it));
    if (left.length === 0) return false;
    this.forgetFailuresOfGone();
    const ids = new Set(checkpoints.flatMap(everyTensorOf).map(({ id }) => id));
    if (left.flatMap(everyTensorOf).every(({ id }) => ids.has(id))) return false;
    for (const { id } of checkpoints.flatMap(({ checksums = [] }) => checksums)) ids.add(id);
    // A command says itself what to forget, and may have told of more than it has listed yet.
    if (!this.remote) this.store.forgetAllBut(ids);
    this.cache?.forgetClosed(this.snapshot);
    this.pool.release();
    return true;
  }

  /** A file that was deleted under the scan is no fault of the run. */
  private forgetFailuresOfGone(): void {
    const { failures } = this.store.tables;
    for (const checkpoint of failures.size > 0 ? checkpointsOf(this.snapshot.catalog) : [])
      if (checkpoint.gone) for (const { id } of everyTensorOf(checkpoint)) failures.delete(id);
  }

  private startScan(): void {
    const scan: Scan = { controller: new AbortController(), startedMs: performance.now() };
    const { signal } = scan.controller;
    this.scanning = scan;
    scan.done = this.scanAll(signal).finally(() => {
      if (this.scanning !== scan) return;
      this.scanning = undefined;
      this.refresh();
    });
    this.refresh();
  }

  /** What arrives meanwhile does not interrupt it, and is measured in a further pass. */
  private async scanAll(signal: AbortSignal): Promise<void> {
    let scanned: Study['tracks'] = new Map();
    const isCurrent = (): boolean => haveSameTracks(scanned, this.snapshot.tracks);
    while (!isCurrent() && !signal.aborted) {
      const { catalog, tracks } = this.snapshot;
      await this.cache?.recall(this.snapshot);
      await this.beforeScan?.();
      const { remote } = this;
      const chains = [...(scanned = tracks).values()].flatMap(chainsOf);
      const served = new Set(chains.filter((chain) => remote?.holds(chain)));
      const servedIds = new Set(checkpointsOf(this.served).map(({ id }) => id));
      const ownRuns = catalog.runs.filter((run) => !servedIds.has(run.checkpoints[0]?.id ?? ''));
      await Promise.all([
        // The command scans with no rules for renaming, so some pairs may be left.
        remote?.scan(signal).then(() => this.measure([...served], signal)),
        this.scanner.scan(
          chains.filter((chain) => !served.has(chain)),
          ownRuns,
          signal,
        ),
      ]);
      this.forgetFailuresOfGone();
      for (let round = 0; round < WANTED_ROUNDS && !signal.aborted; round++) {
        const wanted = isCurrent() && this.wanted();
        if (!wanted) break;
        await this.measure(wanted, signal);
      }
      if (isCurrent() && !signal.aborted && (await this.findsChanged(signal))) scanned = new Map();
    }
    if (signal.aborted) return;
    this.known = undefined;
    this.snapshot = { ...this.snapshot, complete: true };
    // What arrives from here on needs a scan of its own.
    this.stopScan();
  }

  /** Shows the verdict on what was recalled, and then confirms it. Files that differ open anew. */
  private async findsChanged(signal: AbortSignal): Promise<boolean> {
    const { cache, scanning } = this;
    if (cache?.standing !== 'unconfirmed' || !scanning) return false;
    this.known = this.snapshot.tracks;
    this.refresh();
    const changed = await cache.confirm(this.snapshot, this.pool, signal, (progress) => {
      scanning.progress = progress;
      this.refreshSoon();
    });
    scanning.progress = null;
    if (changed.length === 0) return false;
    this.known = undefined;
    await this.change((open) => this.files.renewing(changed, open));
    // The user has asked for these bytes already.
    if (signal.aborted && this.snapshot.needsConsent) this.startScan();
    return true;
  }

  /** What the final diagnosis still waits for, if anything. */
  private wanted(): Chain[] | undefined {
    const chains = unmeasured(this.diagnosis(true).wanted ?? [], this.store.current);
    return chains.length > 0 ? chains : undefined;
  }

  private diagnosis(complete: boolean): Diagnosis {
    const { catalog, tracks, settings } = this.snapshot;
    if (catalog.diagnosis && settings.renames.length === 0) return catalog.diagnosis;
    const study: Study = { catalog, tracks, settings, measurements: this.store.current, complete };
    const last = this.diagnosed;
    if (
      last &&
      Object.entries(study).every(([name, part]) => last.study[name as keyof Study] === part)
    )
      return last.diagnosis;
    this.diagnosed = { study, diagnosis: diagnose(study) };
    return this.diagnosed.diagnosis;
  }

  /** The longer a refresh takes on a large run, the rarer they are. */
  private refreshSoon(): void {
    if (this.refreshTimer !== undefined) return;
    const scanMs = this.scanning && performance.now() - this.scanning.startedMs;
    const { least, most, forEachTensor } = REFRESH_MS;
    const drawn = max(this.snapshot.tracks.values(), ({ length }) => length) ?? 0;
    const delay =
      scanMs === undefined
        ? this.refreshCostMs
        : Math.max(clamp(scanMs, least, most), this.refreshCostMs * 10, drawn * forEachTensor);
    this.refreshTimer = setTimeout(() => this.refresh(), delay);
  }

  private refresh(): void {
    clearTimeout(this.refreshTimer);
    this.refreshTimer = undefined;
    const startedMs = performance.now();
    const { unfetchedBytes } = this;
    const { complete, tracks } = this.snapshot;
    const isKnown = this.known !== undefined && haveSameTracks(this.known, tracks);
    this.publish({
      measurements: this.store.current,
      ...((complete || this.diagnosesEarly) && { diagnosis: this.diagnosis(complete || isKnown) }),
      recalled: this.cache?.standing,
      unfetchedBytes,
      needsConsent: !complete && unfetchedBytes > UNASKED_FETCH_BYTES,
    });
    this.refreshCostMs = performance.now() - startedMs;
  }

  private publish(change: Partial<Snapshot> = {}): void {
    const { remote, scanning, fetchedBytes } = this;
    const progress = scanning?.progress ??
      remote?.progress ??
      this.scanner.progress ?? { doneBytes: 0, totalBytes: 0 };
    const activity =
      this.openingActivity ??
      (scanning ? activityOf('scanning', progress, scanning.startedMs) : null);
    this.snapshot = {
      ...this.snapshot,
      ...change,
      activity,
      fetchedBytes,
      command: remote?.status,
    };
    for (const listener of this.listeners) listener(this.snapshot);
  }
}
