import { ScopeError } from '../model/errors';
import type { JobInput, JobName, JobResult, JobUpdate } from './job';
import type { Reply, Spawn, WorkerHandle } from './protocol';

/**
 * `instant` is for small answers, such as the value under the pointer, and has a worker to itself
 * in effect. `view` is for what the user is looking at; `background` rests while it has work.
 */
export type Lane = 'instant' | 'view' | 'background';

export interface RunOptions<Update> {
  readonly lane?: Lane;
  readonly signal?: AbortSignal;
  readonly onUpdate?: (update: Update) => void;
}

interface Task {
  readonly id: number;
  readonly name: string;
  readonly input: unknown;
  readonly lane: Lane;
  readonly onUpdate?: (update: never) => void;
  readonly resolve: (value: never) => void;
  readonly reject: (error: ScopeError) => void;
  cancelled: boolean;
  retried: boolean;
  paused?: boolean;
}

interface Slot {
  /** A worker keeps to one lane, so that a picture never waits for one to start. */
  readonly lane: Lane;
  readonly worker: WorkerHandle;
  task?: Task;
  killTimer?: ReturnType<typeof setTimeout>;
}

/** How long a cancelled job may keep its worker before the worker is replaced. */
const CANCEL_GRACE_MS = 1000;

const cancellation = (): ScopeError => new ScopeError('cancelled', 'Cancelled.');

export class Pool {
  /** Called as workers report what they fetched over HTTP. */
  onFetched: (bytes: number) => void = () => undefined;
  /** Called when it begins or ends work for the user, to which any scan should give way. */
  onBusy: (isBusy: boolean) => void = () => undefined;
  private isBusy = false;
  private isHeld = false;
  private readonly slots = new Set<Slot>();
  private readonly queues: Record<Lane, Set<Task>> = {
    instant: new Set(),
    view: new Set(),
    background: new Set(),
  };
  private nextId = 0;
  private restTimer?: ReturnType<typeof setTimeout>;

  /** `width` is how many jobs of the view lane, and of the background lane, run at once. */
  constructor(
    private readonly spawn: Spawn,
    readonly width: number,
  ) {}

  run<Name extends JobName>(
    name: Name,
    input: JobInput<Name>,
    { lane = 'view', signal, onUpdate }: RunOptions<JobUpdate<Name>> = {},
  ): Promise<JobResult<Name>> {
    if (signal?.aborted) return Promise.reject(cancellation());
    let task: Task;
    const cancel = (): void => this.cancel(task);
    return new Promise<JobResult<Name>>((resolve, reject) => {
      task = {
        id: this.nextId++,
        name,
        input,
        lane,
        onUpdate,
        resolve,
        reject,
        cancelled: false,
        retried: false,
      };
      signal?.addEventListener('abort', cancel);
      this.queues[lane].add(task);
      this.dispatch();
    }).finally(() => signal?.removeEventListener('abort', cancel));
  }

  /** Leaves the cores to the page for a moment, as while the user drags. `instant` jobs go on. */
  rest(milliseconds: number): void {
    clearTimeout(this.restTimer);
    this.restTimer = setTimeout(() => {
      this.restTimer = undefined;
      this.dispatch();
    }, milliseconds);
    this.dispatch();
  }

  /** Rests the background lane while another pool is busy. */
  holdBackground(isHeld: boolean): void {
    this.isHeld = isHeld;
    this.dispatch();
  }

  /** Ends the idle workers, which frees their caches and their WebAssembly memory. */
  release(lane?: Lane): void {
    for (const slot of this.slots)
      if (!slot.task && slot.lane === (lane ?? slot.lane)) this.remove(slot);
  }

  close(): void {
    for (const queue of Object.values(this.queues)) for (const task of queue) this.cancel(task);
    for (const slot of this.slots) {
      slot.task?.reject(cancellation());
      this.remove(slot);
    }
  }

  private dispatch(): void {
    const isResting = this.restTimer !== undefined;
    this.start('instant');
    if (!isResting) this.start('view');
    const isViewBusy = [...this.slots].some(({ task }) => task?.lane === 'view');
    if (this.isBusy !== (isResting || isViewBusy)) this.onBusy((this.isBusy = !this.isBusy));
    const paused = { instant: false, view: isResting, background: this.isBusy || this.isHeld };
    if (!paused.background) this.start('background');
    for (const { task, worker, lane } of this.slots) {
      if (!task || task.cancelled || (task.paused ?? false) === paused[lane]) continue;
      task.paused = paused[lane];
      worker.post({ type: task.paused ? 'pause' : 'resume', id: task.id });
    }
  }

  private start(lane: Lane): void {
    const busy = [...this.slots].filter((slot) => slot.task?.lane === lane).length;
    let free = (lane === 'instant' ? 1 : this.width) - busy;
    for (const task of this.queues[lane]) {
      if (free-- <= 0) break;
      this.queues[lane].delete(task);
      const slot =
        [...this.slots].find((idle) => idle.lane === lane && !idle.task) ?? this.addSlot(lane);
      slot.task = task;
      slot.worker.post({ type: 'run', id: task.id, name: task.name, input: task.input });
    }
  }

  private addSlot(lane: Lane): Slot {
    const slot: Slot = {
      lane,
      worker: this.spawn(
        (reply) => this.receive(slot, reply),
        (reason) => this.replace(slot, reason),
      ),
    };
    this.slots.add(slot);
    return slot;
  }

  private receive(slot: Slot, reply: Reply): void {
    if (reply.fetchedBytes > 0) this.onFetched(reply.fetchedBytes);
    const { task } = slot;
    if (task?.id !== reply.id) return;
    if (reply.type === 'update') {
      if (!task.cancelled) task.onUpdate?.(reply.value as never);
      return;
    }
    if (reply.type === 'error') task.reject(new ScopeError(reply.kind, reply.message));
    else task.resolve(reply.value as never);
    clearTimeout(slot.killTimer);
    slot.task = undefined;
    this.dispatch();
  }

  private cancel(task: Task): void {
    task.cancelled = true;
    task.reject(cancellation());
    this.queues[task.lane].delete(task);
    const slot = [...this.slots].find((candidate) => candidate.task === task);
    if (!slot) return;
    slot.worker.post({ type: 'cancel', id: task.id });
    slot.killTimer = setTimeout(() => this.replace(slot, 'cancelled'), CANCEL_GRACE_MS);
  }

  private replace(slot: Slot, reason: string): void {
    const { task } = slot;
    this.remove(slot);
    if (task?.retried) {
      task.reject(new ScopeError('internal', `A worker stopped twice on this work: ${reason}`));
    } else if (task && !task.cancelled) {
      task.retried = true;
      task.paused = false;
      this.queues[task.lane] = new Set([task, ...this.queues[task.lane]]);
    }
    this.dispatch();
  }

  private remove(slot: Slot): void {
    clearTimeout(slot.killTimer);
    slot.task = undefined;
    this.slots.delete(slot);
    slot.worker.terminate();
  }
}
