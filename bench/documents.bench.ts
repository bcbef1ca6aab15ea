// Documents at size. Each file is one record of about 200 MB, with weights drawn from a seeded
// generator, and is timed from the drop until the scan ends. The baseline is `file.text()` and
// `JSON.parse` on 200 MB of the same record as compact JSON, in the same browser. Each figure is the
// median of three, each in a new browser. Memory is the peak over the idle page, in all the browser's
// processes, for a log of `{:#?}` dumps with a time stamp before every line.
// oxicode is left out: it holds only graphs, and 200 MB of one is past the limit on nodes.
import { appendFileSync, statSync, writeFileSync } from 'node:fs';
import { randomLcg, randomNormal } from 'd3';
import { chainCheckpoint, ipfrsCheckpoint } from '../test/documents/rust-value';
import { debugText, ENCODINGS } from '../test/documents/writers';
import { memoryOfDrop } from './baseline';
import { generated, medianOf, seconds, timeDrop, withPage, type Benchmark } from './harness';

const MB = 1e6;
const TENSOR_VALUES = 2 ** 17;
const normal = randomNormal.source(randomLcg(0.5))(0, 0.05);
const doubles = () => Float64Array.from({ length: TENSOR_VALUES }, normal);
const singlesAsBytes = () => new Uint8Array(new Float32Array(doubles()).buffer);

const RECORDS = {
  ExecutionCheckpoint: (tensors: number, step = 1) =>
    chainCheckpoint(step, Array.from({ length: tensors }, singlesAsBytes)),
  Checkpoint: (tensors: number) => ipfrsCheckpoint(1, Array.from({ length: tensors }, doubles)),
};

function fileOf(type: string, encoding: string, bytes: number) {
  const write = ENCODINGS[encoding];
  const name = `${type}-${encoding.replace('{:?}', 'debug').replace('{:#?}', 'pretty')}-${bytes / MB}`;
  return generated(name.replaceAll(' ', '-'), (path) => {
    const tensors = Math.round(bytes / write(RECORDS[type](1)).length);
    writeFileSync(path, write(RECORDS[type](tensors)));
  });
}

const LOG_TENSORS = 2;

/** Gives the log, and the bytes of the tensors in it. */
async function logOf(bytes: number) {
  const dump = (step: number) =>
    `${debugText(RECORDS.ExecutionCheckpoint(LOG_TENSORS, step), '')}\n`.replace(
      /^(?=.)/gm,
      '2026-06-21T09:00:01Z ',
    );
  const dumps = Math.round(bytes / dump(0).length);
  const path = await generated(`dumps-${bytes / MB}.log`, (to) => {
    for (let step = 0; step < dumps; step++) appendFileSync(to, dump(step));
  });
  return { path, tensorBytes: dumps * LOG_TENSORS * TENSOR_VALUES * 4 };
}

const readAndParse = (url: string, path: string) =>
  withPage(url, async (page) => {
    const input = await page.evaluateHandle(() =>
      document.body.appendChild(Object.assign(document.createElement('input'), { type: 'file' })),
    );
    await input.setInputFiles(path);
    return input.evaluate(async ({ files }) => {
      const started = performance.now();
      JSON.parse(await files![0].text());
      return performance.now() - started;
    });
  });

const benchmark: Benchmark = async function* (url) {
  const timeToScan = (path: string) => medianOf(3, () => timeDrop(url, [path], 'scanned'));

  for (const type of Object.keys(RECORDS)) {
    const json = await fileOf(type, 'JSON', 200 * MB);
    const baseline = await medianOf(3, () => readAndParse(url, json));
    for (const encoding of Object.keys(ENCODINGS)) {
      // Floats are never `bin`.
      if (type === 'Checkpoint' && encoding.endsWith('bin')) continue;
      const time = await timeToScan(await fileOf(type, encoding, 200 * MB));
      yield {
        name: `200 MB ${type} as ${encoding}, open and scanned`,
        detail: `${seconds(time)} against ${seconds(baseline)}`,
        value: time / baseline,
        unit: '× read and JSON.parse',
        atMost: 2,
      };
    }
  }

  const [small, large] = [await logOf(100 * MB), await logOf(1000 * MB)];
  const [short, long] = [await timeToScan(small.path), await timeToScan(large.path)];
  yield {
    name: 'A log of ten times the size',
    detail: `${seconds(long)} for 1 GB against ${seconds(short)} for 100 MB`,
    value: long / short,
    unit: '× the time',
    atMost: 12,
  };
  const memory = (await memoryOfDrop(url, [large.path], 'scanned')) * 2 ** 20;
  const { size } = statSync(large.path);
  yield {
    name: 'Memory for a 1 GB log',
    detail: `${Math.round(memory / MB)} MB for ${Math.round(size / MB)} MB of text with ${Math.round(large.tensorBytes / MB)} MB of tensors`,
    value: memory / size,
    unit: '× its text',
    atMost: 0.25,
  };
};

export default benchmark;
