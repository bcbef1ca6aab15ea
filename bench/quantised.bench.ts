// The page's scan of a quantised model, from the drop to the `scanned` mark, against that of the same
// matrices in 2 GiB of bf16. Every value is dequantised, so a ratio of 1 is as many values a second.
import { memoryOfDrop } from './baseline';
import { generated, medianOf, seconds, timeDrop, type Benchmark } from './harness';
import { matricesOf, METHODS, q4kFile, quantisedFolder } from './quantised-files';
import { GiB, MiB, writeWeights } from './weights';

const BYTES = Number(process.env.BENCH_GIB ?? 2) * GiB;

const benchmark: Benchmark = async function* (url) {
  const timeOf = (path: string) => medianOf(3, () => timeDrop(url, [path], 'scanned'));
  const original = await timeOf(
    await generated(`matrices-${BYTES / MiB}MiB-BF16.safetensors`, (path) =>
      writeWeights(path, matricesOf(BYTES), 'BF16'),
    ),
  );
  const models: [string, string][] = [['q4_k', await q4kFile(BYTES)]];
  for (const method of METHODS) models.push([method, await quantisedFolder(method, BYTES)]);
  for (const [name, path] of models) {
    const time = await timeOf(path);
    yield {
      name: `scan of ${name}`,
      detail: `${seconds(time)} against ${seconds(original)}`,
      value: time / original,
      unit: 'scans of its bf16 original',
      atMost: 1,
    };
    yield {
      name: `memory during the scan of ${name}`,
      detail: 'peak of all processes, over the idle page',
      value: await memoryOfDrop(url, [path], 'scanned'),
      unit: 'MiB',
      atMost: 400,
    };
  }
};

export default benchmark;
