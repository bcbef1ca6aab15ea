// An Orbax checkpoint of 2 GiB of f32, as two hosts write it by default: OCDBT, zarr 2 and zstd at
// level 1, with one array of 512 MiB in a single chunk. Its scan, from the drop to the `scanned` mark,
// is held against two workers that only read and decompress its data files, with the same decoder.
// The two alternate, and the medians of three are compared. The `zstd` program makes the chunks.
import { execFileSync } from 'node:child_process';
import { appendFileSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { median, randomLcg, randomNormal, range } from 'd3';
import { openTask, tasksOf } from '../src/catalog/open-file';
import { filesAt } from '../src/cli/files';
import { formatBytes } from '../src/model/wording';
import { ocdbtLeaf, ocdbtOf, type OcdbtValue } from '../test/support/stores';
import { bareRead, bytesReadBy, memoryOfDrop } from './baseline';
import { generated, seconds, timeDrop, type Benchmark } from './harness';
import { GiB, MiB } from './weights';

const BYTES = Number(process.env.BENCH_GIB ?? 2) * GiB;
const COLUMNS = 4096;
const CHUNK_BYTES = 8 * MiB;
const DATA_FILES = [0, 1].map((host) => `ocdbt.process_${host}/d/data`);

/** Through a pipe, so that the frame does not state its size, as Orbax's do not. */
function frameOf(bytes: number) {
  const noise = new Float32Array(CHUNK_BYTES / 4).map(randomNormal.source(randomLcg(1))(0, 0.02));
  // At level 1 the window is too short to see that the noise repeats.
  const input = Buffer.alloc(bytes, Buffer.from(noise.buffer));
  return execFileSync('zstd', ['-1', '--no-check'], { input, maxBuffer: 2 * bytes });
}

function writeCheckpoint(folder: string) {
  const write = (path: string, data: string | Uint8Array) => {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), data);
  };
  for (const path of DATA_FILES) write(path, '');
  const [values, sizes, names] = [new Map<string, OcdbtValue>(), [0, 0], [] as string[]];
  function add(name: string, frame: Buffer, chunkBytes: number, chunks: number) {
    const rows = chunkBytes / 4 / COLUMNS;
    const shapes = { shape: [rows * chunks, COLUMNS], chunks: [rows, COLUMNS] };
    values.set(
      `${name}/.zarray`,
      JSON.stringify({ ...shapes, dtype: '<f4', compressor: { id: 'zstd' } }),
    );
    names.push(name);
    for (const chunk of range(chunks)) {
      const host = Number(sizes[1]! < sizes[0]!);
      values.set(`${name}/${chunk}.0`, {
        path: DATA_FILES[host]!,
        offset: sizes[host]!,
        length: frame.length,
      });
      appendFileSync(join(folder, DATA_FILES[host]!), frame);
      sizes[host]! += frame.length;
    }
  }
  add('embedding', frameOf(BYTES / 4), BYTES / 4, 1);
  const frame = frameOf(CHUNK_BYTES);
  for (const layer of range((BYTES * 3) / 4 / (4 * CHUNK_BYTES)))
    add(`kernel_${layer}`, frame, CHUNK_BYTES, 4);
  for (const [path, data] of Object.entries(ocdbtOf(ocdbtLeaf(values)))) write(path, data);
  const tree = names.map((key) => [key, { key_metadata: [{ key }] }]);
  write('_METADATA', JSON.stringify({ use_ocdbt: true, tree_metadata: Object.fromEntries(tree) }));
}

const DECODER = /"(AGFzbQ[^"]+)"/.exec(
  readFileSync(fileURLToPath(import.meta.resolve('zstddec/stream')), 'utf8'),
)![1];

/** Each worker takes one of the two files whole. */
const DECOMPRESSOR = `
  const STEP = 256 * 1024;
  const loading = WebAssembly.instantiate(Uint8Array.from(atob('${DECODER}'), (c) => c.charCodeAt(0)), {
    env: { emscripten_notify_memory_growth() {} },
  });
  onmessage = async ({ data: blobs }) => {
    const zstd = (await loading).instance.exports;
    const [input, output, described] = [STEP, STEP, 24].map((bytes) => zstd.malloc(bytes));
    const context = zstd.ZSTD_createDCtx();
    const words = () => new Uint32Array(zstd.memory.buffer, described, 6);
    let buffer = new ArrayBuffer(4 * 2 ** 20);
    for (const blob of blobs) {
      self.reader = blob.stream().getReader({ mode: 'byob' });
      for (let done = false; !done; ) {
        const result = await self.reader.read(new Uint8Array(buffer));
        for (let at = 0; at < result.value.length; at += STEP) {
          const given = result.value.subarray(at, at + STEP);
          new Uint8Array(zstd.memory.buffer).set(given, input);
          words().set([output, STEP, 0, input, given.length, 0]);
          while (words()[5] < given.length) {
            words()[2] = 0;
            if (zstd.ZSTD_decompressStream(context, described, described + 12) < 0) throw new Error('damaged');
          }
        }
        ({ done } = result);
        buffer = result.value.buffer;
      }
    }
    postMessage(null);
  };`;

async function list(folder: string) {
  const files = await filesAt([folder]);
  const neighbours = new Map(files.map(({ path, origin }) => [path, origin]));
  const surroundings = {
    neighbours,
    signal: new AbortController().signal,
    progress: async () => {},
  };
  const opened = await openTask((await tasksOf(files))[0]!, surroundings);
  if (!opened.some(({ kind }) => kind === 'checkpoints'))
    throw new Error(`${folder} did not open.`);
}

const benchmark: Benchmark = async function* (url) {
  const folder = await generated(`orbax-${BYTES / MiB}MiB`, writeCheckpoint);
  const files = DATA_FILES.map((path) => join(folder, path));
  const stored = files.reduce((sum, file) => sum + statSync(file).size, 0);
  const read = await bytesReadBy(() => list(folder));
  const size = `${BYTES / GiB} GiB of Orbax`;
  yield {
    name: `share of ${size} read to list it`,
    detail: `${formatBytes(read)} of ${formatBytes(stored)}`,
    value: (100 * read) / stored,
    unit: '%',
    atMost: 0.1,
  };
  const [bares, scans] = [[], []] as [number[], number[]];
  await bareRead(url, files);
  for (let round = 0; round < 3; round++) {
    bares.push(await bareRead(url, files, DECOMPRESSOR));
    scans.push(await timeDrop(url, [folder], 'scanned'));
  }
  const [bare, scan] = [median(bares)!, median(scans)!];
  yield {
    name: `scan of ${size}`,
    detail: `${seconds(scan)} against ${seconds(bare)}`,
    value: scan / bare,
    unit: 'bare decompressions',
    atMost: 1.3,
  };
  yield {
    name: `memory during the scan of ${size}`,
    detail: 'peak of all processes, over the idle page',
    value: await memoryOfDrop(url, [folder], 'scanned'),
    unit: 'MiB',
    atMost: 400,
  };
};

export default benchmark;
