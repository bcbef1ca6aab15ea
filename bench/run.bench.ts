// All statistics and neighbouring deltas of a folder of checkpoints, from the drop to the `scanned`
// mark, against a bare read of its files, by the method of `scan.bench.ts`. Every value changes from
// each checkpoint to the next. The spoiled run gains a NaN in each tensor at its sixth checkpoint,
// so that the search for the first NaN costs the most that it can.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { againstBareRead, memoryOfDrop } from './baseline';
import type { Benchmark } from './harness';
import { MiB, runFolder, transformer } from './weights';

const filesOf = (folder: string) => readdirSync(folder).map((file) => join(folder, file));

const spoiledAt = (index: number) =>
  transformer(512 * MiB).map((weight) => (index < 5 ? weight : { ...weight, planted: { 9: NaN } }));

const benchmark: Benchmark = async function* (url) {
  const runs = {
    f32: await runFolder('run-8x512MiB-F32', 8, () => transformer(512 * MiB)),
    bf16: await runFolder('run-8x512MiB-BF16', 8, () => transformer(512 * MiB, 'BF16'), 'BF16'),
    'f32, spoiled': await runFolder('run-8x512MiB-spoiled', 8, spoiledAt),
  };
  for (const [kind, folder] of Object.entries(runs)) {
    const name = `8 checkpoints of 512 MiB, ${kind}`;
    yield { name, ...(await againstBareRead(url, folder, filesOf(folder))), atMost: 2 };
  }
  const long = await runFolder('run-200x20MiB', 200, () => transformer(20 * MiB, 'F32', 256));
  for (const [name, folder] of [
    ['8 checkpoints of 512 MiB', runs.f32],
    ['200 checkpoints of 20 MiB', long],
  ] as const) {
    yield {
      name: `memory during the scan of ${name}`,
      detail: 'peak of all processes, over the idle page',
      value: await memoryOfDrop(url, [folder], 'scanned'),
      unit: 'MiB',
      atMost: 400,
    };
  }
};

export default benchmark;
