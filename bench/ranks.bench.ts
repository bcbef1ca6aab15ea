// A checkpoint of 2 GiB from four ranks, as ZeRO-3 and as DTensors: what listing reads, and the scan
// against a bare read of its files.
import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { randomLcg, randomNormal } from 'd3';
import { openTask, tasksOf } from '../src/catalog/open-file';
import { filesAt } from '../src/cli/files';
import { formatBytes } from '../src/model/wording';
import { rowShards, zero3, type ValuesOf } from '../test/support/ranks';
import { writeSparse } from '../test/support/writers';
import { againstBareRead, bytesReadBy, memoryOfDrop } from './baseline';
import { generated, type Benchmark } from './harness';
import { GiB, MiB, transformer } from './weights';

const BYTES = Number(process.env.BENCH_GIB ?? 2) * GiB;
const RANKS = 4;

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
};

export default benchmark;
