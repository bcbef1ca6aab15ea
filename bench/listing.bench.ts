// Listing reads headers only. Each format is written twice with the same 512 tensors, at 4 MiB and
// at 4 GiB, with its values as holes on disk. The time is from the drop to the painted tree, the
// median of five new browsers. The bytes are counted apart, by opening the file on this thread.
import { pathOrigin } from '../src/cli/path-source';
import { openFile } from '../src/catalog/open-file';
import { formatBytes } from '../src/model/wording';
import { WRITERS, writeSparse } from '../test/support/writers';
import { bytesReadBy } from './baseline';
import { generated, medianOf, seconds, timeDrop, type Benchmark } from './harness';
import { GiB, MiB } from './weights';

const TENSORS = 512;

const vectors = (bytes: number) =>
  Array.from({ length: TENSORS }, (_, index) => ({
    name: `layers.${index >> 3}.block.${index & 7}.weight`,
    count: bytes / TENSORS / 4,
    head: [index + 1],
  }));

async function list(path: string) {
  const [opened] = await openFile(
    { path, origin: await pathOrigin(path) },
    { neighbours: new Map(), signal: new AbortController().signal, progress: async () => {} },
  );
  if (opened?.kind !== 'checkpoints' || opened.contents.checkpoints[0]?.tensors.length !== TENSORS)
    throw new Error(`${path} did not open.`);
}

const listing: Benchmark = async function* (url) {
  for (const [extension, write] of Object.entries(WRITERS)) {
    const fileOf = (bytes: number) =>
      generated(`listing-${bytes / MiB}.${extension}`, (path) =>
        writeSparse(path, write(vectors(bytes))),
      );
    const [small, large] = [await fileOf(4 * MiB), await fileOf(4 * GiB)];
    const smallMs = await medianOf(5, () => timeDrop(url, [small], 'listed'));
    const largeMs = await medianOf(5, () => timeDrop(url, [large], 'listed'));
    yield {
      name: `Listing a 4 GiB .${extension} file, against 4 MiB`,
      detail: `${seconds(largeMs)} against ${seconds(smallMs)}`,
      value: largeMs / smallMs,
      unit: '×',
      atMost: 1.5,
    };
    const bytes = await bytesReadBy(() => list(large));
    yield {
      name: `Share of that .${extension} file read to list it`,
      detail: `${formatBytes(bytes)} of ${formatBytes(4 * GiB)}`,
      value: (100 * bytes) / (4 * GiB),
      unit: '%',
      atMost: 1,
    };
  }
};

export default listing;
