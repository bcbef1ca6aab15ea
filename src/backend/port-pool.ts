import { Pool } from '../engine/pool';
import type { Reply } from '../engine/protocol';

/** Has a new worker serve jobs on the port until the signal aborts. Gives the reason if it dies before. */
export type LendWorker = (port: MessagePort, signal: AbortSignal) => Promise<string | undefined>;

/** Only the page starts workers, since not every browser lets a worker start another. */
export function portPool(lend: LendWorker, width: number): Pool {
  return new Pool((onReply, onDeath) => {
    const { port1, port2 } = new MessageChannel();
    const life = new AbortController();
    port1.onmessage = ({ data }: MessageEvent<Reply>) => onReply(data);
    port1.onmessageerror = () => onDeath('its answer was too large to receive');
    lend(port2, life.signal).then(
      (reason) => reason === undefined || onDeath(reason),
      (error: Error) => onDeath(error.message),
    );
    return {
      post: (request) => port1.postMessage(request),
      terminate() {
        port1.close();
        life.abort();
      },
    };
  }, width);
}
