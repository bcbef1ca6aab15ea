// The thread that makes and checks inputs. `fuzz.ts` bundles it and watches it.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { getHeapStatistics } from 'node:v8';
import { parentPort, workerData } from 'node:worker_threads';
import './surroundings';
import { check } from './check';
import type { Message, Order, Tally } from './fuzz';
import { inputMaker, type Input } from './inputs';
import { Random } from './random';
import { allSeeds } from './seeds';

/** Memory that is reserved and never touched does not show in the size of the process. */
const MOST_BUFFER_BYTES = 2 ** 29;
const TALLY_MS = 1000;

const { fixtures, seed, from, to, untilMs, parser, studyOneIn, saveTo, current } =
  workerData as Order;
const post = (message: Message) => parentPort!.postMessage(message);

function save({ given }: Input, folder: string) {
  for (const [path, data] of Object.entries(
    typeof given === 'string' ? { 'fragment.txt': given } : given,
  )) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), data);
  }
}

/** Stacks cost a tenth of the time, so they are only taken when an input is checked again. */
async function causeOf(input: Input, index: number, error: unknown) {
  Error.stackTraceLimit = 10;
  const again = await check(input, new Random(~seed, index), studyOneIn).catch((thrown) => thrown);
  Error.stackTraceLimit = 0;
  return again instanceof Error ? again.stack! : String(error);
}

const makeInput = inputMaker(await allSeeds(fixtures), parser);
Error.stackTraceLimit = 0;
let tally: Tally = {};
let postedMs = Date.now();
for (let index = from; index < to && Date.now() < untilMs; index++) {
  Atomics.store(current, 0, -1);
  const input = makeInput(new Random(seed, index));
  if (saveTo) save(input, saveTo);
  Atomics.store(current, 0, index);
  const counts = (tally[input.parser] ??= { inputs: 0, refused: 0, opened: 0, studied: 0 });
  const before = getHeapStatistics().external_memory;
  counts.inputs++;
  try {
    counts[await check(input, new Random(~seed, index), studyOneIn)]++;
    if (getHeapStatistics().external_memory - before > MOST_BUFFER_BYTES)
      throw new Error(`It allocated huge buffers for ${input.parser}.`);
  } catch (error) {
    post({ fault: { index, source: input.name, cause: await causeOf(input, index, error) } });
  }
  if (Date.now() - postedMs < TALLY_MS) continue;
  post({ tally });
  [tally, postedMs] = [{}, Date.now()];
  // What the product left for later runs now, and what it held is let go.
  await new Promise(setImmediate);
}
post({ tally, isLast: true });
