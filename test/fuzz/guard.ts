// A thread under a watchdog. Time is the processor's, so a busy machine raises no alarm.
import { Worker } from 'node:worker_threads';

export interface Caps {
  heapMiB: number;
  /** How much the whole process may grow, which counts buffers too. */
  growthMiB: number;
  seconds: number;
  /** The time begins again whenever this changes, and stands still while it is negative. */
  step?: () => number;
}

const POLL_MS = 100;
/** A promise that nothing will settle takes no processor time. */
const IDLE_SECONDS = 300;

export function cpuSeconds() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

/** Resolves once `onMessage` gives true. Rejects where the thread dies or passes a cap. */
export async function guarded<Message>(
  script: string | URL,
  workerData: unknown,
  { heapMiB, growthMiB, seconds, step = () => 0 }: Caps,
  onMessage: (message: Message) => boolean | undefined,
) {
  const mostBytes = process.memoryUsage.rss() + growthMiB * 2 ** 20;
  const resourceLimits = {
    maxOldGenerationSizeMb: heapMiB,
    maxYoungGenerationSizeMb: 96,
    stackSizeMb: 1,
  };
  const worker = new Worker(script, { workerData, resourceLimits, execArgv: [] });
  const moment = () => ({ step: step(), cpu: cpuSeconds(), wall: performance.now() / 1000 });
  let since = moment();
  let timer: NodeJS.Timeout | undefined;
  try {
    await new Promise<void>((resolve, reject) => {
      worker.on('message', (message) => onMessage(message) && resolve());
      worker.on('error', reject);
      worker.on('exit', () => reject(new Error('It waited for what never came.')));
      timer = setInterval(() => {
        const now = moment();
        if (now.step !== since.step || now.step < 0) since = now;
        if (now.cpu - since.cpu > seconds || now.wall - since.wall > IDLE_SECONDS)
          reject(new Error(`It took more than ${seconds} s.`));
        if (process.memoryUsage.rss() > mostBytes)
          reject(new Error(`It took more than ${growthMiB} MiB.`));
      }, POLL_MS);
    });
  } finally {
    clearInterval(timer);
    await worker.terminate();
  }
}
