// The thread that opens and scans given files once, and says what came of it and what it cost.
import { parentPort, workerData } from 'node:worker_threads';
import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { checkpointsOf } from '../../src/model/checkpoint';
import { hold, scanned, type Files } from './engine';
import { internalErrors, toScopeError } from './errors';
import { cpuSeconds } from './guard';

export interface Opened {
  /** Every refusal, and every reason why a tensor was not read. */
  messages: string[];
  tensors: number;
  seconds: number;
  /** What stays in memory while the files are open. */
  heldBytes: number;
}

setFlagsFromString('--expose-gc');
const collect = runInNewContext('gc') as () => void;

function usedBytes() {
  // The second waits for the buffers that the first let go.
  collect();
  collect();
  const { used_heap_size, external_memory } = getHeapStatistics();
  return used_heap_size + external_memory;
}

async function open(files: Files): Promise<Opened> {
  const inputs = hold(files);
  const [bytesBefore, secondsBefore] = [usedBytes(), cpuSeconds()];
  const session = await scanned(inputs).catch(toScopeError);
  const cost = { seconds: cpuSeconds() - secondsBefore, heldBytes: usedBytes() - bytesBefore };
  if (internalErrors.length > 0) throw internalErrors[0];
  if (session instanceof Error) return { messages: [session.message], tensors: 0, ...cost };
  const { catalog, measurements } = session.snapshot;
  const tensors = checkpointsOf(catalog).flatMap((checkpoint) => checkpoint.tensors);
  const messages = new Set([
    ...catalog.errors.map(({ message }) => message),
    ...tensors.flatMap(({ values }) => ('reason' in values ? values.reason : [])),
    ...measurements.failures.values(),
  ]);
  return { messages: [...messages], tensors: tensors.length, ...cost };
}

const outcomes = [];
for (const files of workerData as Files[]) outcomes.push(await open(files));
parentPort!.postMessage(outcomes);
