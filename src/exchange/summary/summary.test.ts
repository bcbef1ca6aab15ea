import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { FIXTURES, inputOf } from '../../../test/support/fixtures';
import {
  inputFile,
  localPool,
  reportOf,
  scanCase,
  scanInputs,
} from '../../../test/support/session';
import { sendFile, startHost } from '../../../test/support/host';
import { readBlocks } from '../../values/read';
import { sourceOf } from '../../bytes/sources';
import { urlOrigin } from '../../bytes/http/probe';
import { filesAt } from '../../cli/files';
import { publish } from '../../cli/site';
import { Session } from '../../engine/session';
import { summarise } from '../../engine/summarise';
import { checkpointsOf } from '../../model/checkpoint';
import { differenceOf } from '../../model/derived';
import { deltaOf } from '../../model/measurements';
import { hasValues } from '../../model/tensor';
import { packFiles, unpackFiles } from '../../formats/summary/carried';
import { open } from '../../formats/summary';
import { pack, unpack } from '../../formats/summary/packing';
import { writeSummary } from './write';

const CASES = readdirSync(FIXTURES).filter((name) => existsSync(inputOf(name)));
const KEPT = join(inputOf('summary-v1'), 'summary.ckptscope');

const reopen = (bytes) => scanInputs([inputFile('no-name', bytes)]);
const tensorsOf = ({ catalog }) => checkpointsOf(catalog).flatMap(({ tensors }) => tensors);

async function summarised(inputs, options = { withValues: true }) {
  const session = new Session(localPool());
  await session.open(inputs);
  const { bytes } = await summarise(session, options);
  return { bytes, original: session.snapshot, restored: await reopen(bytes) };
}

async function valuesOf(tensor) {
  const all: number[][] = [];
  for await (const { values } of readBlocks(tensor)) all.push([...values]);
  return all.flat();
}

/** All but the ids of tensors, where their bytes lie, and the sign of a zero. */
function described({ catalog }) {
  const plain = (_, value) =>
    value instanceof Map ? [...value] : typeof value === 'bigint' ? `${value}` : value;
  const plainTensor = ({
    id: _id,
    values: _values,
    portrait: _portrait,
    descriptor: _descriptor,
    sharesWith: _sharesWith,
    quantised,
    ...tensor
  }) => ({
    ...tensor,
    quantised: quantised && [
      quantised.scheme,
      quantised.parts.map(({ name, dtype, shape }) => [name, dtype, shape]),
    ],
  });
  const checkpoints = checkpointsOf(catalog).map(({ tensors, replicas, unread, ...rest }) => ({
    ...rest,
    // These only lead to bytes.
    tokenizer: undefined,
    checksums: undefined,
    unread: unread?.map(({ name, what }) => ({ name, what })),
    tensors: tensors.map(plainTensor),
    replicas: replicas?.map(({ rank, tensors }) => [rank, tensors.map(plainTensor)]),
  }));
  return JSON.parse(
    JSON.stringify(
      {
        ...catalog,
        runs: checkpoints,
        series: catalog.runs.map((run) => run.series),
        diagnosis: undefined,
      },
      plain,
    ),
  );
}

/** Every field that the scan measures, so that one which the format lacks fails here. */
function figuresOf(snapshot) {
  const { statistics, deltas } = snapshot.measurements;
  const known = tensorsOf(snapshot).map(({ id }) => ({
    ...statistics.get(id),
    sample: undefined,
    crcs: undefined,
  }));
  const text = (value) =>
    JSON.stringify(value, (_, part) =>
      typeof part === 'bigint'
        ? `${part}`
        : part?.constructor === Object
          ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => a.localeCompare(b)))
          : part,
    );
  return [
    known.map(text),
    [...deltas.values()].map((delta) => text({ ...delta, factor: undefined })).sort(),
  ];
}

test.each(CASES)('%s: its summary gives the same report, with or without values', async (name) => {
  const { original, restored } = await summarised(await filesAt([inputOf(name)]));
  expect(reportOf(restored)).toEqual(reportOf(original));
  expect(described(restored)).toEqual(described(original));
  const bare = await reopen(writeSummary({ ...original, withValues: true }).bytes);
  expect(reportOf(bare)).toEqual(reportOf(original));
  expect(bare.diagnosis.verdict).toEqual(original.diagnosis.verdict);
  expect(figuresOf(bare)).toEqual(figuresOf(original));

  const pooled = await reopen(writeSummary(original).bytes);
  expect(pooled.diagnosis).toEqual({
    ...original.diagnosis,
    wanted: undefined,
    rotations: undefined,
  });
  const { verdict, findings, series } = reportOf(original);
  expect(reportOf(pooled)).toMatchObject({ verdict, findings, series });
});

test.each([
  'torch-views',
  'torch-quantized',
  'gguf-k-quants',
  'numpy-big-endian',
  'dcp-two-ranks',
  'safetensors-dtypes',
])('%s: small tensors keep their values', async (name) => {
  const { original, restored } = await summarised(await filesAt([inputOf(name)]));
  const values = (snapshot) => Promise.all(tensorsOf(snapshot).map(valuesOf));
  expect(await values(restored)).toEqual(await values(original));
});

test('a large tensor has a portrait of itself and of its change, and says that its values are absent', async () => {
  const length = 2 ** 20;
  const header = JSON.stringify({
    w: { dtype: 'F32', shape: [1024, 1024], data_offsets: [0, length * 4] },
  });
  const step = (number, scale) => {
    const values = Float32Array.from({ length }, (_, at) => scale * Math.sin(at));
    const parts = [BigUint64Array.of(BigInt(header.length)), header, values];
    return inputFile(`run/step_${number}.safetensors`, new Blob(parts));
  };
  const { bytes, restored } = await summarised([step(1, 1), step(2, 1), step(3, 2)]);
  const [first, second, third] = tensorsOf(restored);
  expect(bytes.length).toBeLessThan(250_000);
  expect(third.values).toMatchObject({
    kind: 'absent',
    reason: expect.stringMatching(/not its values/),
  });
  expect(third.portrait.histogram.counts.reduce((sum, count) => sum + count)).toBe(length);
  expect(second.portrait.overview).toBe(first.portrait.overview);
  expect(differenceOf(second, third).portrait.histogram.max).toBeCloseTo(1);
});

test('a summary keeps the bulk of a histogram that an outlier squeezes', async () => {
  const values = Float32Array.from({ length: 2 ** 20 }, (_, at) => (at ? Math.sin(at) : 1e4));
  const header = JSON.stringify({
    w: { dtype: 'F32', shape: [1024, 1024], data_offsets: [0, values.byteLength] },
  });
  const file = new Blob([BigUint64Array.of(BigInt(header.length)), header, values]);
  const { restored } = await summarised([inputFile('model.safetensors', file)]);
  const { bulk } = tensorsOf(restored)[0].portrait.histogram;
  expect(bulk.tails).toEqual([0, 1]);
  expect(bulk.counts.filter(Boolean).length).toBeGreaterThan(30);
});

test.each(['summary-v1', 'summary-v2'])('%s still gives the report of its run', async (name) => {
  const report = JSON.parse(readFileSync(join(FIXTURES, name, 'report.json'), 'utf8'));
  expect(reportOf(await scanCase(name))).toMatchObject(report);
});

test('the loss curves of version 1 become one series, and its pictures of changes stay', async () => {
  const document = unpack(readFileSync(KEPT));
  const { checkpoints } = document.runs.find((run) => run.checkpoints.length > 1);
  checkpoints[0].lossCurve = [{ step: 1, loss: 3 }];
  checkpoints[1].lossCurve = [
    { step: 1, loss: 3 },
    { step: 2, loss: NaN },
  ];
  const snapshot = await reopen(pack(document));
  expect(reportOf(snapshot).series).toContainEqual(
    expect.objectContaining({ name: 'loss', steps: [1, 2], values: [3, 'NaN'] }),
  );
  const stored = document.runs.flatMap((run) => run.checkpoints.flatMap(({ tensors }) => tensors));
  expect(tensorsOf(snapshot).map(({ portrait }) => portrait?.changes?.length ?? 0)).toEqual(
    stored.map(({ change }) => (change ? 1 : 0)),
  );
});

test.each(['quant-gptq', 'quant-bnb-nf4', 'zero-stage3', 'orbax-inner-chunks'])(
  '%s: a site with the files has every value',
  async (name) => {
    const inputs = await filesAt([inputOf(name)]);
    const original = await scanInputs(inputs);
    const { paths, origins } = publish(original.catalog, inputs, { inflated: false });
    const { bytes } = writeSummary({ ...original, files: paths, withValues: true });
    const host = await startHost(async (request, response) => {
      const origin = origins.get(decodeURIComponent(request.url.slice(1)));
      sendFile(request, response, origin ? await sourceOf(origin).read(0, origin.size) : bytes);
    });
    onTestFinished(() => host.close());
    const restored = await scanInputs([
      { path: 'summary', origin: await urlOrigin(`${host.url}/summary`) },
    ]);
    const values = (snapshot) => Promise.all(tensorsOf(snapshot).filter(hasValues).map(valuesOf));
    expect(await values(restored)).toEqual(await values(original));
  },
);

test('a summary holds the comparison that its view asks for', async () => {
  const inputs = await filesAt([inputOf('run-healthy')]);
  const [first, , third] = checkpointsOf((await scanInputs(inputs)).catalog);
  const view = `${new URLSearchParams({ against: first.id, checkpoint: third.id })}`;
  const { catalog, measurements } = (await summarised(inputs, { view })).restored;
  const [base, ...later] = checkpointsOf(catalog);
  for (const { tensors } of later)
    expect(
      tensors.filter((tensor, at) => !deltaOf(measurements, base.tensors[at], tensor)),
    ).toEqual([]);
  const at = base.tensors.findIndex(({ name }) => name === 'fc.weight');
  expect(differenceOf(base.tensors[at], later[1].tensors[at]).portrait.overview).toBeDefined();
});

test('a summary opens beside the run that it was made of', async () => {
  const inputs = await filesAt([inputOf('run-healthy')]);
  const { bytes, original } = await summarised(inputs);
  const both = await scanInputs([...inputs, inputFile('summary', bytes)]);
  const ids = new Set(checkpointsOf(both.catalog).map(({ id }) => id));
  expect(ids.size).toBe(2 * checkpointsOf(original.catalog).length);
});

describe('a summary from a stranger', () => {
  const withChange = (change) => {
    const document = unpack(readFileSync(KEPT));
    change(document, document.runs.at(-1).checkpoints[0]);
    return pack(document);
  };
  const refusalOf = async (bytes) => (await reopen(bytes)).catalog.errors[0];

  /** Opened as if it had been fetched, which lets it name files beside it. */
  function fetched(bytes) {
    const origin = {
      kind: 'url',
      id: 'x',
      url: 'https://site.test/a/summary',
      size: bytes.length,
      head: new Blob([bytes]),
    };
    return open(sourceOf(origin), { signal: new AbortController().signal });
  }

  test.each([
    '../x',
    '/etc/passwd',
    '//other.test/x',
    'https://other.test/x',
    'file:///x',
    'a\\..\\..\\x',
  ])('cannot name %s', async (path) => {
    const bytes = withChange(({ origins }) => (origins[0] = { kind: 'file', path, size: 1e6 }));
    await expect(fetched(bytes)).rejects.toThrow(/outside its own folder/);
  });

  test('names no file at all when it was opened from disk', async () => {
    const snapshot = await reopen(
      withChange(({ origins }) => (origins[0] = { kind: 'file', path: 'x', size: 1e6 })),
    );
    expect(tensorsOf(snapshot).length).toBeGreaterThan(0);
    expect(tensorsOf(snapshot).filter(hasValues)).toEqual([]);
  });

  test.each([
    [
      'a path',
      ({ origins }) => (origins[0] = { kind: 'path', path: '/x', size: 9, id: 'a', modifiedMs: 0 }),
    ],
    [
      'a URL',
      ({ origins }) => (origins[0] = { kind: 'url', url: 'https://other.test/', size: 9, id: 'a' }),
    ],
    [
      'bytes made of themselves',
      ({ origins }) =>
        (origins[0] = { kind: 'joined', spans: [{ origin: 0, offset: 0, length: 9 }] }),
    ],
    [
      'a piece outside its tensor',
      (_, { tensors }) => tensors.find(({ values }) => values.kind === 'dense').shape.push(7),
    ],
    ['a repeated name', (_, { tensors }) => tensors.push(tensors[0])],
    [
      'an edge to nowhere',
      (_, checkpoint) => (checkpoint.graph = { nodes: [], edges: [{ from: 0, to: 1 }] }),
    ],
    ['an empty run', ({ runs }) => (runs[0].checkpoints = [])],
  ])('is refused for %s', async (_, change) => {
    expect(await refusalOf(withChange(change))).toMatchObject({ kind: 'malformed' });
  });

  test('of a later version asks for a later ckptscope', async () => {
    expect((await refusalOf(withChange((document) => (document.version = 99)))).message).toMatch(
      /newer ckptscope/,
    );
  });

  test('is refused at once for lengths that it does not have', async () => {
    const claims = Buffer.from('dd01ffffff'.repeat(3000), 'hex');
    expect(
      await refusalOf(Buffer.concat([readFileSync(KEPT).subarray(0, 26), claims])),
    ).toMatchObject({ kind: 'limit' });
    expect(await refusalOf(readFileSync(KEPT).subarray(0, 5000))).toMatchObject({
      kind: 'truncated',
    });
  });

  test('gives a report or a tagged error, whatever is put in its fields', async () => {
    const strange = fc.constantFrom(
      -1,
      0,
      1,
      7,
      0.5,
      2 ** 53,
      NaN,
      null,
      '',
      '__proto__',
      [],
      [[]],
      {},
    );
    await fc.assert(
      fc.asyncProperty(
        fc.array(fc.nat(), { minLength: 12, maxLength: 12 }),
        fc.integer({ min: 3, max: 12 }),
        strange,
        async (picks, depth, value) => {
          const bytes = withChange((document) => {
            let [parent, key] = [document, 'runs'];
            for (const pick of picks.slice(0, depth)) {
              const keys = typeof parent[key] === 'object' ? Object.keys(parent[key] ?? {}) : [];
              if (keys.length > 0)
                [parent, key] = [
                  parent[key],
                  keys.includes('tensors') && pick % 3 ? 'tensors' : keys[pick % keys.length],
                ];
            }
            parent[key] = value;
          });
          const snapshot = await reopen(bytes);
          expect(snapshot.catalog.errors.filter(({ kind }) => kind === 'internal')).toEqual([]);
          expect(reportOf(snapshot).format).toBe('ckptscope-report');
        },
      ),
      { seed: 1, numRuns: 200 },
    );
  });
});

describe('files in a link', () => {
  test('come back under their paths, or are too large', async () => {
    const inputs = await filesAt([inputOf('rust-exec-series')]);
    const data = await packFiles(inputs, 1e6);
    expect(data).toMatch(/^[\w-]+$/);
    expect(reportOf(await scanInputs(await unpackFiles(data)))).toEqual(
      reportOf(await scanCase('rust-exec-series')),
    );
    expect(await packFiles(inputs, data.length - 1)).toBeNull();
  });

  test('of version 1 still open', async () => {
    const [file] = await unpackFiles(
      readFileSync(join(FIXTURES, 'link-data-v1.txt'), 'utf8').trim(),
    );
    const [checkpoint] = reportOf(await scanInputs([file])).checkpoints;
    expect(checkpoint.tensors).toEqual(
      reportOf(await scanCase('rust-exec-non-finite')).checkpoints[0].tensors,
    );
  });

  test('that were cut or altered are refused', async () => {
    const data = await packFiles(await filesAt([inputOf('numpy-c-order')]), 64_000);
    const altered = data.slice(0, 200) + (data[200] === 'A' ? 'B' : 'A') + data.slice(201);
    for (const bad of [data.slice(0, -9), altered, '%', ''])
      await expect(unpackFiles(bad)).rejects.toThrow(/damaged/);
  });
});
