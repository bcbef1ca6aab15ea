import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync, zipSync } from 'fflate';
import { afterAll, describe, expect, test } from 'vitest';
import {
  catalogOf,
  catalogOfInputs,
  filesOf,
  fixture,
  inputsOf,
  type Files,
} from '../../test/support/catalog';
import { inputOf } from '../../test/support/fixtures';
import { reportOf, scanInputs } from '../../test/support/session';
import { bytesOf, WRITERS, writeSparse } from '../../test/support/writers';
import { readExact } from '../values/read';
import { readPathsWith } from '../bytes/sources';
import { filesAt } from '../cli/files';
import { pathSource } from '../cli/path-source';

const scratch = mkdtempSync(join(tmpdir(), 'ckptscope-'));
afterAll(() => rmSync(scratch, { recursive: true }));

async function measured(files: Files) {
  const { checkpoints, errors } = reportOf(await scanInputs(inputsOf(files)));
  return {
    errors,
    checkpoints: checkpoints.map(({ step, loss, graph, tensors }) => ({
      step,
      loss,
      graph,
      tensors,
    })),
  };
}

const tarOf = (name: string) => execFileSync('tar', ['-cf', '-', '-C', inputOf(name), '.']);

describe('the same result as the clean file', () => {
  test.each([
    'safetensors-cnn',
    'torch-training-checkpoint',
    'torch-legacy',
    'odd-torch-export-pt2',
    'numpy-npz-compressed',
    'gguf-k-quants',
    'onnx-typed-fields',
  ])('%s, under a meaningless name and gzipped', async (name) => {
    const files = await filesOf(name);
    const [bytes] = Object.values(files);
    const clean = await measured(files);
    expect(clean.checkpoints[0].tensors.length).toBeGreaterThan(0);
    expect(await measured({ 'DATA.TXT': bytes })).toEqual(clean);
    expect(await measured({ data: gzipSync(bytes) })).toEqual(clean);
  });

  test.each(['odd-trainer-nan-loss', 'dcp-two-ranks', 'safetensors-sharded', 'onnx-external-data'])(
    '%s, as a zip and as a gzipped tar',
    async (name) => {
      const files = await filesOf(name);
      const clean = await measured(files);
      expect(await measured({ 'run.zip': zipSync(files) })).toEqual(clean);
      expect(await measured({ 'run.tgz': gzipSync(tarOf(name)) })).toEqual(clean);
    },
  );

  test('a zip of npy files in folders of steps is a run', async () => {
    const array = fixture('numpy-c-order', 'weights.npy');
    const zip = zipSync({ 'step_1/weights.npy': array, 'step_2/weights.npy': array });
    expect((await catalogOf({ 'run.zip': zip })).checkpoints.map(({ step }) => step)).toEqual([
      1, 2,
    ]);
    expect(
      (await catalogOf({ 'run.npz': zip })).checkpoints.map(({ tensors }) => tensors.length),
    ).toEqual([2]);
  });
});

test('two saves into one file both open, or are refused where they are zips', async () => {
  async function twice(name: string, path: string) {
    const { checkpoints, errors } = await catalogOf({
      [path]: Buffer.concat([fixture(name, path), fixture(name, path)]),
    });
    return errors[0]?.message ?? checkpoints.map(({ tensors }) => tensors.length);
  }
  expect(await twice('numpy-c-order', 'weights.npy')).toEqual([2]);
  expect(await twice('numpy-pickles', 'protocol4.pkl')).toEqual([3, 3]);
  expect(await twice('torch-legacy', 'model.pth')).toEqual([13, 13]);
  expect(await twice('torch-state-dict', 'model.pt')).toContain('several zips');
});

describe('files that are cut short', () => {
  test.each([
    ['safetensors-cnn', 'model.safetensors'],
    ['torch-legacy', 'model.pth'],
    ['numpy-c-order', 'weights.npy'],
    ['gguf-k-quants', 'kquants.gguf'],
    ['onnx-external-data', 'model.onnx.data'],
    ['dcp-two-ranks', 'step_60/__1_0.distcp'],
  ])('%s says by how much, and only its last tensors are lost', async (name, path) => {
    const files = await filesOf(name);
    const whole = (await catalogOf(files)).checkpoints[0].tensors;
    const [{ tensors, problems }] = (
      await catalogOf({ ...files, [path]: files[path].subarray(0, -1700) })
    ).checkpoints;
    expect(tensors.map(({ name }) => name)).toEqual(whole.map(({ name }) => name));
    expect(problems[0]).toMatchObject({
      kind: 'truncated',
      message: expect.stringMatching(/1,(700|6[6-9]\d) bytes short/),
    });
    const lost = tensors
      .filter(({ values }) => values.kind === 'unreadable')
      .map(({ name }) => name);
    expect(new Set(problems.flatMap(({ tensor }) => tensor ?? []))).toEqual(new Set(lost));
  });

  test('an ONNX model keeps the weights before the cut', async () => {
    const model = fixture('onnx-cnn', 'model.onnx');
    const [{ tensors, problems, graph }] = (await catalogOf({ 'm.onnx': model.subarray(0, -500) }))
      .checkpoints;
    expect(tensors.some(({ values }) => values.kind === 'dense')).toBe(true);
    expect([problems[0].kind, graph]).toEqual(['truncated', undefined]);
  });

  test('a PyTorch zip is refused, with the least that it lacks', async () => {
    const zip = bytesOf(WRITERS.pt([{ name: 'w', count: 100_000 }]));
    const { errors } = await catalogOf({ 'm.pt': zip.subarray(0, 100_000) });
    expect(errors).toMatchObject([
      { kind: 'truncated', message: expect.stringMatching(/at least 300,\d{3} bytes/) },
    ]);
  });

  test('an archive gives the members that are whole', async () => {
    const tar = tarOf('run-healthy');
    for (const cut of [tar, gzipSync(tar)].map((bytes) => bytes.subarray(0, bytes.length >> 1))) {
      const { checkpoints, errors } = await catalogOf({ run: cut });
      expect(checkpoints.length).toBeGreaterThan(2);
      expect(errors).toContainEqual(expect.objectContaining({ file: 'run', kind: 'truncated' }));
    }
  });
});

test.each([
  ['zero bytes', new Uint8Array(5000)],
  ['Entry not found', 'Entry not found'],
  ['document without tensors', '{"status": 403}'],
  ['only 5 bytes', Uint8Array.of(200, 2, 0, 0, 0)],
  ['AccessDenied', '<?xml version="1.0"?>\n<Error><Code>AccessDenied</Code></Error>'],
  ['symbolic link', '../../blobs/0123abcd'],
  ['compressed data ends early', Uint8Array.of(0x28, 0xb5, 0x2f, 0xfd, 0)],
  ['1.5 GB', 'version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1500000000\n'],
  [
    'archives within one another',
    [1, 2, 3, 4, 5, 6].reduce((bytes) => gzipSync(bytes), Uint8Array.of(1)),
  ],
])('the refusal says “%s”', async (words, content) => {
  expect((await catalogOf({ 'model.bin': content })).errors).toMatchObject([
    { message: expect.stringContaining(words) },
  ]);
});

describe.each(Object.entries(WRITERS))('a .%s file of over 4 GiB', (extension, write) => {
  const fillers = Array.from({ length: 600 }, (_, index) => ({
    name: `filler.${index}`,
    count: 2 ** 21,
  }));
  const path = join(scratch, `large.${extension}`);
  writeSparse(path, write([...fillers, { name: 'last', count: 3, head: [1.5, -2, 7] }]));

  test('is listed in a few small reads, and its last tensor reads right', async () => {
    const reads: number[] = [];
    readPathsWith((origin) => {
      const source = pathSource(origin);
      return {
        ...source,
        read: (offset, length) => (reads.push(length), source.read(offset, length)),
      };
    });
    const [{ tensors }] = (await catalogOfInputs(await filesAt([path]))).checkpoints;
    readPathsWith(pathSource);
    expect(reads.length).toBeLessThanOrEqual(extension === 'safetensors' ? 2 : 8);
    expect(Math.max(...reads)).toBeLessThan(2 ** 18);
    const last = tensors[600];
    expect(last.values).toMatchObject({
      pieces: [{ offset: expect.toSatisfy((offset) => offset > 2 ** 32) }],
    });
    const values = await Promise.all([0, 1, 2].map((index) => readExact(last, [index])));
    expect(values).toEqual([1.5, -2, 7]);
  });
});
