// The scan of one 4 GiB safetensors file with the tensors of a transformer, from the drop to the
// `scanned` mark, with the whole page at work, against a bare read of the file from the page cache.
// The two alternate, each in a new browser, and the medians of three are compared. Memory is taken
// in runs of its own, as sampling it costs time.
import { againstBareRead, memoryOfDrop } from './baseline';
import type { Benchmark } from './harness';
import { GiB, modelFile } from './weights';

const benchmark: Benchmark = async function* (url) {
  for (const dtype of ['F32', 'BF16'] as const) {
    const file = await modelFile(4 * GiB, dtype);
    const name = `scan of 4 GiB of ${dtype.toLowerCase()}`;
    yield { name, ...(await againstBareRead(url, file, [file])), atMost: 1.2 };
  }
  for (const size of [4, 0.4]) {
    yield {
      name: `memory during the scan of ${size} GiB`,
      detail: 'peak of all processes, over the idle page',
      value: await memoryOfDrop(url, [await modelFile(size * GiB)], 'scanned'),
      unit: 'MiB',
      atMost: 300,
    };
  }
};

export default benchmark;
