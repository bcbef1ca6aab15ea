import type { Role } from '../../backend/engine-calls';
import workerUrl from '../../backend/web-worker?worker&url';
import { WORKER_ID } from '../../exchange/single-page';

/** Kept in memory alone, so that it ends with the page. */
let hubToken = '';
const running = new Set<PageWorker>();

class PageWorker extends Worker {
  private onEnd = (): void => undefined;

  constructor(url: string, type: WorkerType) {
    super(url, { type });
    running.add(this);
    if (hubToken) void this.tellToken();
  }

  /** Jobs come by another port, so they could overtake a message that is not answered. */
  tellToken(): Promise<void> {
    const { port1, port2: port } = new MessageChannel();
    this.postMessage({ role: 'token', hubToken, port } satisfies Role, [port]);
    return new Promise((resolve) => (port1.onmessage = this.onEnd = () => resolve()));
  }

  override terminate(): void {
    running.delete(this);
    this.onEnd();
    super.terminate();
  }
}

export async function giveHubToken(token: string): Promise<void> {
  hubToken = token;
  await Promise.all([...running].map((worker) => worker.tellToken()));
}

let starter: string | undefined;

export function startWorker(): Worker {
  const held = document.getElementById(WORKER_ID)?.textContent;
  // The page's <meta> Content-Security-Policy binds a worker only if it starts from a blob.
  const script = held ?? `import ${JSON.stringify(new URL(workerUrl, import.meta.url).href)};`;
  starter ??= URL.createObjectURL(new Blob([script], { type: 'text/javascript' }));
  return new PageWorker(starter, held ? 'classic' : 'module');
}
