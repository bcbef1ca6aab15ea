// What the command sends a served page when one checkpoint of 1,000 tensors arrives, against one
// checkpoint's share of all that it sent before. The page's questions are asked from here.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { httpTransport } from '../src/backend/http-transport';
import { SECRET } from '../src/backend/routes';
import { NOTHING_SERVED, type News } from '../src/backend/wire';
import { decode, encode } from '../src/encodings/packed';
import { Mirror } from '../src/engine/feed';
import { checkpointsOf } from '../src/model/checkpoint';
import { formatBytes } from '../src/model/wording';
import { startServing } from '../test/support/command';
import type { Result } from './harness';
import { writeWeights } from './weights';

const WEIGHTS = Array.from({ length: 1000 }, (_, at) => ({
  name: `layers.${at}.weight`,
  shape: [8, 8],
}));

async function arrivalAfter(count: number): Promise<Result> {
  const run = mkdtempSync(join(tmpdir(), 'ckptscope-arrival-'));
  const write = (step: number) =>
    writeWeights(join(run, `step_${step}.safetensors`), WEIGHTS, 'F32', step);
  for (let step = 1; step <= count; step++) write(step);
  const serving = await startServing([run]);
  const link = new URL(serving.link);
  const transport = httpTransport(`${link.origin}/`, link.searchParams.get(SECRET));
  const mirror = new Mirror(NOTHING_SERVED);
  let answers = 0;

  /** The bytes that it takes to learn of so many checkpoints and their measurements. */
  async function bytesUntil(checkpoints: number) {
    for (let bytes = 0; ;) {
      const question = encode({ ask: 'news', page: 'bench', answers: answers++, wantsScan: true });
      const answer = (await transport.send(question, new AbortController().signal))!;
      const { updates, hasMore } = decode(answer) as News;
      bytes += answer.length;
      for (const update of updates) mirror.take(update);
      if (hasMore) continue;
      const { complete, catalog } = mirror.state;
      if (complete && checkpointsOf(catalog).length === checkpoints) return bytes;
      await sleep(250);
    }
  }

  try {
    const before = await bytesUntil(count);
    write(count + 1);
    const arrival = await bytesUntil(count + 1);
    return {
      name: `one arrival at a run of ${count}`,
      detail: `${formatBytes(arrival)} after ${formatBytes(before)}`,
      value: (arrival * count) / before,
      unit: 'checkpoints',
      atMost: 1.5,
    };
  } finally {
    await serving.stop();
    rmSync(run, { recursive: true });
  }
}

export default async function* (): AsyncIterable<Result> {
  yield await arrivalAfter(20);
  yield await arrivalAfter(200);
}
