// The page's side of the engine's worker.
import { isAdapter } from '../compare/adapters/merge';
import { dialectOf } from '../compare/conversion';
import { prepareHistory } from '../compare/history';
import { trainingStateOf } from '../compare/training-state';
import { Mirror } from '../engine/feed';
import type { Pool } from '../engine/pool';
import type { OpenOptions } from '../engine/session';
import { EMPTY_SNAPSHOT, isEmpty, type Settings, type Snapshot } from '../engine/snapshot';
import { tracksIn } from '../engine/tracking';
import { unmeasured } from '../engine/unmeasured';
import { yielder } from '../engine/yielder';
import { ScopeError } from '../model/errors';
import type { Chain } from '../model/measurements';
import type { InputFile } from '../model/origin';
import type { Backend, Transport } from './backend';
import { Channel } from './channel';
import { NOTHING_SHOWN, type EngineCalls, type PageCalls, type Role } from './engine-calls';
import { portPool, type LendWorker } from './port-pool';

/** Past this many, workers wait for the disk. */
const MAX_WORKERS = 6;
const TASK_MS = 10;

/** Starts `web-worker.ts`. */
export type StartWorker = () => Pick<Worker, 'postMessage' | 'terminate' | 'onerror'>;

class WorkerBackend implements Backend {
  snapshot = EMPTY_SNAPSHOT;
  readonly pool: Pool;
  private readonly listeners = new Set<(snapshot: Snapshot) => void>();
  private readonly mirror = new Mirror(NOTHING_SHOWN);
  private shown = NOTHING_SHOWN;
  private readonly engine: Channel<EngineCalls, PageCalls>;
  private readonly life = new AbortController();
  /** By the views' jobs. The engine counts its own. */
  private fetchedBytes = 0;

  constructor(
    private readonly startWorker: StartWorker,
    transport?: Transport,
  ) {
    const width = Math.min(navigator.hardwareConcurrency, MAX_WORKERS);
    const { port1, port2: port } = new MessageChannel();
    const lendWorker: LendWorker = (own, signal) => this.work({ role: 'jobs', port: own }, signal);
    this.engine = new Channel(port1, {
      take: (update) => this.mirror.take(update),
      show: () => this.show(),
      lendWorker,
      askCommand: async (request, signal) => (await transport?.send(request, signal)) ?? null,
    } satisfies PageCalls);
    const role = { role: 'engine', port, width, command: transport?.baseUrl } as const;
    void this.work(role, this.life.signal).then((reason) =>
      this.engine.close(
        reason === undefined
          ? new ScopeError('cancelled', 'Closed.')
          : new ScopeError('internal', `The page's worker stopped: ${reason}. Reload the page.`),
      ),
    );
    this.pool = portPool(lendWorker, width);
    this.pool.onBusy = (isBusy) => this.tell(this.engine.call('holdScan', isBusy));
    this.pool.onFetched = (bytes) => {
      this.fetchedBytes += bytes;
      this.publish({});
    };
  }

  subscribe(listener: (snapshot: Snapshot) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  open(files: readonly InputFile[], options?: OpenOptions): Promise<void> {
    return this.engine.call('open', { files, options });
  }

  close(paths: readonly string[], batch?: string): Promise<void> {
    return this.engine.call('close', { paths, batch });
  }

  closeCheckpoint(id: string): Promise<void> {
    return this.engine.call('closeCheckpoint', id);
  }

  closeAll(): Promise<void> {
    return this.engine.call('closeAll', undefined);
  }

  cancel(): void {
    this.tell(this.engine.call('cancel', undefined));
  }

  async scan(): Promise<Snapshot> {
    await this.engine.call('scan', undefined);
    return this.snapshot;
  }

  readAgain(): Promise<void> {
    return this.engine.call('readAgain', undefined);
  }

  async measure(chains: readonly Chain[], signal?: AbortSignal): Promise<void> {
    const wanted = unmeasured(chains, this.snapshot.measurements);
    if (wanted.length > 0) await this.engine.call('measure', wanted, { signal });
  }

  configure(settings: Partial<Settings>): void {
    this.tell(this.engine.call('configure', settings));
  }

  dispose(): void {
    this.pool.close();
    this.life.abort();
  }

  /** If the engine has stopped, the next call that somebody waits for says so. */
  private tell(call: Promise<unknown>): void {
    call.catch(() => undefined);
  }

  private work(role: Role, signal: AbortSignal): Promise<string | undefined> {
    const worker = this.startWorker();
    worker.postMessage(role, [role.port]);
    return new Promise<string | undefined>((resolve) => {
      worker.onerror = ({ message }) => resolve(message || 'its script did not load');
      signal.addEventListener('abort', () => resolve(undefined));
    }).finally(() => worker.terminate());
  }

  private async show(): Promise<void> {
    const [before, shown] = [this.shown, this.mirror.state];
    const measurements = this.mirror.store.current;
    if (shown === before && measurements === this.snapshot.measurements) return;
    const yieldIfDue = yielder(TASK_MS);
    const isSame = shown.catalog === before.catalog && shown.settings === before.settings;
    const tracks = isSame
      ? this.snapshot.tracks
      : tracksIn(shown.catalog, shown.settings.renames, before.catalog);
    await yieldIfDue();
    // What views ask of every tensor is worked out here, a little at a time, and remembered.
    for (const run of shown.catalog.runs) {
      await prepareHistory({ tracks, measurements }, run, this.snapshot, yieldIfDue);
      for (const checkpoint of isSame ? [] : run.checkpoints) {
        trainingStateOf(checkpoint, measurements);
        isAdapter(checkpoint);
        dialectOf(checkpoint);
        await yieldIfDue();
      }
    }

    const open = new Set(shown.inputs === before.inputs ? [] : shown.inputs);
    if (shown.inputs !== before.inputs && before.inputs.some((input) => !open.has(input)))
      this.pool.release();
    if (isEmpty(shown) && !isEmpty(before)) this.fetchedBytes = 0;
    this.shown = shown;
    this.publish({ ...shown, tracks, measurements });
  }

  private publish(change: Partial<Snapshot>): void {
    const fetchedBytes = this.shown.fetchedBytes + this.fetchedBytes;
    this.snapshot = { ...this.snapshot, ...change, fetchedBytes };
    for (const listener of this.listeners) listener(this.snapshot);
  }
}

/** Opens and measures files in this browser. */
export const localBackend = (startWorker: StartWorker): Backend => new WorkerBackend(startWorker);

/** Shows what a command serves, which that command measures. Local files open beside it. */
export const servedBackend = (startWorker: StartWorker, transport: Transport): Backend =>
  new WorkerBackend(startWorker, transport);
