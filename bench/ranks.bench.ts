// A checkpoint of 2 GiB from four ranks, as ZeRO-3 and as DTensors: what listing reads, and the scan
// against a bare read of its files. And a Trainer's history, against the one state that holds it all.
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { randomLcg, randomNormal } from 'd3';
import { openTask, tasksOf } from '../src/catalog/open-file';
import { filesAt } from '../src/cli/files';
import { formatBytes } from '../src/model/wording';
import { rowShards, zero3, type ValuesOf } from '../test/support/ranks';
import { bytesOf, safetensors, writeSparse } from '../test/support/writers';
import { againstBareRead, bytesReadBy, memoryOfDrop } from './baseline';
import { generated, medianOf, seconds, timeDrop, type Benchmark } from './harness';
import { GiB, MiB, transformer } from './weights';

const BYTES = Number(process.env.BENCH_GIB ?? 2) * GiB;
const RANKS = 4;
const SAVES = 200;
const ENTRIES = 50_000 * (BYTES / GiB);

const noise = Buffer.from(
  new Float32Array(1_000_003).map(randomNormal.source(randomLcg(1))(0, 0.02)).buffer,
);

const valuesOf: ValuesOf = (_, from, count) => {
  const parts = [];
  for (let at = from * 4, end = (from + count) * 4; at < end; at += parts.at(-1)!.length)
    parts.push(noise.subarray(at % noise.length, (at % noise.length) + end - at));
  return parts;
};

function bytesReadToList(folder: string) {
  const surroundings = {
    neighbours: new Map(),
    signal: new AbortController().signal,
    progress: async () => {},
  };
  return bytesReadBy(async () => {
    for (const task of await tasksOf(await filesAt([folder])))
      if ((await openTask(task, surroundings)).some(({ kind }) => kind === 'refused'))
        throw new Error(`${folder} did not open.`);
  });
}

/** With `isRepeated`, every save holds the history so far, as a Trainer's do. Else only the last has one. */
const trainerFolder = (isRepeated: boolean) =>
  generated(`trainer-${ENTRIES}-${isRepeated}`, (folder) => {
    const history = Array.from({ length: ENTRIES }, (_, at) => ({
      learning_rate: 1e-4,
      loss: 1 + 9 / (at + 1),
      step: at + 1,
    }));
    for (let save = 1; save <= SAVES; save++) {
      const step = Math.round((save * ENTRIES) / SAVES);
      const own = join(folder, `checkpoint-${step}`);
      const log_history = history.slice(isRepeated || save === SAVES ? 0 : step - 1, step);
      mkdirSync(own, { recursive: true });
      writeFileSync(
        join(own, 'trainer_state.json'),
        JSON.stringify({ global_step: step, log_history }, null, 2),
      );
      writeFileSync(
        join(own, 'model.safetensors'),
        bytesOf(safetensors([{ name: 'w', count: 2, head: [save] }])),
      );
    }
  });

const benchmark: Benchmark = async function* (url) {
  // ZeRO holds each value twice here: as a weight and as a moment.
  const layouts = { 'ZeRO-3': [zero3, BYTES / 2], DTensors: [rowShards, BYTES] } as const;
  for (const [name, [write, bytes]] of Object.entries(layouts)) {
    const folder = await generated(`${name}-${BYTES / MiB}MiB`, (path) => {
      mkdirSync(path);
      for (const [file, parts] of Object.entries(write(transformer(bytes), RANKS, valuesOf)))
        writeSparse(join(path, file), parts);
    });
    const title = `${formatBytes(BYTES)} of ${name}`;
    const listed = await bytesReadToList(folder);
    yield {
      name: `share of ${title} read to list it`,
      detail: formatBytes(listed),
      value: (100 * listed) / BYTES,
      unit: '%',
      atMost: 1,
    };
    const files = readdirSync(folder).map((file) => join(folder, file));
    yield { name: `scan of ${title}`, ...(await againstBareRead(url, folder, files)), atMost: 1.5 };
    const value = await memoryOfDrop(url, [folder], 'scanned');
    yield {
      name: `memory during the scan of ${title}`,
      detail: 'peak of all processes, over the idle page',
      value,
      unit: 'MiB',
      atMost: 400,
    };
  }
  const [repeated, once] = [await trainerFolder(true), await trainerFolder(false)];
  const repeatedMs = await medianOf(3, () => timeDrop(url, [repeated], 'listed'));
  const onceMs = await medianOf(3, () => timeDrop(url, [once], 'listed'));
  yield {
    name: `listing ${SAVES} Trainer saves that repeat a log of ${ENTRIES} entries, against holding it once`,
    detail: `${seconds(repeatedMs)} against ${seconds(onceMs)}`,
    value: repeatedMs / onceMs,
    unit: '×',
    atMost: 2,
  };
};

export default benchmark;
