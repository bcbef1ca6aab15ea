import { Pool } from '../../engine/pool';
import type { Reply } from '../../engine/protocol';
import workerUrl from '../../engine/web-worker?worker&url';

/** Past this many, workers wait for the disk. */
const MAX_WORKERS = 6;

export function webWorkerPool(): Pool {
  let starter: string | undefined;
  return new Pool(
    (onReply, onDeath) => {
      // The page's <meta> Content-Security-Policy binds a worker only if it starts from a blob.
      const script = `import ${JSON.stringify(new URL(workerUrl, import.meta.url).href)};`;
      starter ??= URL.createObjectURL(new Blob([script], { type: 'text/javascript' }));
      const worker = new Worker(starter, { type: 'module' });
      worker.addEventListener('message', (event: MessageEvent<Reply>) => onReply(event.data));
      worker.addEventListener('messageerror', () => onDeath('its answer was too large to receive'));
      worker.addEventListener('error', (event) =>
        onDeath(event.message || 'its script did not load'),
      );
      return {
        post: (request) => worker.postMessage(request),
        terminate: () => worker.terminate(),
      };
    },
    Math.min(navigator.hardwareConcurrency, MAX_WORKERS),
  );
}
