import { takeFetched } from '../bytes/http/traffic';
import { toScopeError } from '../model/errors';
import { yielder } from './yielder';
import { JOB_MODULES, type JobContext } from './job';
import type { Outcome, Reply, Request } from './protocol';

const YIELD_EVERY_MS = 12;

type Job = (input: unknown, context: JobContext<unknown>) => unknown;

async function loadJob(name: string): Promise<Job> {
  const [module, job] = name.split('.') as [keyof typeof JOB_MODULES, string];
  return Reflect.get(await JOB_MODULES[module](), job) as Job;
}

/** The worker's side of the pool. Returns the handler for its incoming messages. */
export function serveJobs(
  post: (reply: Reply, transfer: ArrayBuffer[]) => void,
): (request: Request) => void {
  const running = new Map<number, AbortController>();
  let pause: { readonly over: Promise<void>; readonly end: () => void } | undefined;

  function resume(): void {
    pause?.end();
    pause = undefined;
  }

  async function run(id: number, name: string, input: unknown): Promise<void> {
    const controller = new AbortController();
    running.set(id, controller);
    const transfers: ArrayBuffer[] = [];
    const send = (outcome: Outcome): void =>
      post({ ...outcome, id, fetchedBytes: takeFetched() }, transfers.splice(0));
    const yieldIfDue = yielder(YIELD_EVERY_MS, controller.signal);
    try {
      const job = await loadJob(name);
      const value = await job(input, {
        signal: controller.signal,
        emit: (update) => send({ type: 'update', value: update }),
        transfer: (...buffers) => void transfers.push(...buffers),
        async yieldIfDue() {
          await yieldIfDue();
          if (pause) await pause.over.then(yieldIfDue);
        },
      });
      send({ type: 'result', value });
    } catch (error) {
      const { kind, message } = toScopeError(error);
      send({ type: 'error', kind, message });
    } finally {
      running.delete(id);
      resume();
    }
  }

  return (request) => {
    if (request.type === 'run') return void run(request.id, request.name, request.input);
    if (!running.has(request.id)) return;
    if (request.type === 'cancel') running.get(request.id)?.abort();
    resume();
    if (request.type === 'pause') {
      let end = (): void => undefined;
      pause = { over: new Promise((resolve) => (end = resolve)), end };
    }
  };
}
