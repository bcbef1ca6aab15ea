// Files as people save them give the report of the clean ones.
import { gzipSync } from 'node:zlib';
import { zipSync } from 'fflate';
import { describe, expect, test } from 'vitest';
import { tarOf } from './support/archives';
import { filesOf, fixture, inputsOf, type Files } from './support/catalog';
import { reportOf, scanInputs } from './support/session';

/** All of the report but what tells of the files' names. */
async function resultOf(files: Files) {
  const { checkpoints, deltas, recordedDeltas, findings, errors } = reportOf(
    await scanInputs(inputsOf(files)),
  );
  expect(errors).toEqual([]);
  expect(checkpoints.length + recordedDeltas.length).toBeGreaterThan(0);
  return {
    checkpoints: checkpoints.map((checkpoint: object) => ({
      ...checkpoint,
      files: 0,
      label: 0,
      run: 0,
    })),
    findings: findings.map((finding: object) => ({ ...finding, message: 0 })),
    deltas,
    recordedDeltas,
  };
}

type Entry = [path: string, bytes: Uint8Array];
const remapped = (files: Record<string, Uint8Array>, change: (entry: Entry) => Entry[]) =>
  Object.fromEntries(Object.entries(files).flatMap(change));

const withJson = (change: (text: string) => string) => (files: Record<string, Uint8Array>) =>
  remapped(files, ([path, bytes]) => [
    [path, path.endsWith('.json') ? Buffer.from(change(String(bytes))) : bytes],
  ]);

const reversedKeys = (text: string) =>
  JSON.stringify(JSON.parse(text), (_, value) =>
    value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value,
  );

const APPLE_DOUBLE = fixture('odd-folder-with-clutter', 'tiny-speller/._model.safetensors');
const DS_STORE = fixture('odd-folder-with-clutter', 'tiny-speller/.DS_Store');

const fromMac = (files: Record<string, Uint8Array>, folder: string) =>
  remapped(files, ([path, bytes]) => [
    [folder + path.replace(/[^/]*$/, '._$&'), APPLE_DOUBLE],
    [path.replace(/[^/]*$/, '.DS_Store'), DS_STORE],
    [path, bytes],
  ]);

const FORMS: Record<string, (files: Record<string, Uint8Array>) => Files> = {
  'CRLF, a BOM and blank lines in its JSON': withJson(
    (text) => `\ufeff\r\n${text.replaceAll('\n', '\r\n\r\n')}`,
  ),
  'its JSON keys reversed': withJson(reversedKeys),
  'a folder named in other scripts': (files) =>
    remapped(files, ([path, bytes]) => [[`опыт 实验 تجربة 🙂 e\u0301/${path}`, bytes]]),
  'a zip made by the Finder': (files) => ({ 'Archive.zip': zipSync(fromMac(files, '__MACOSX/')) }),
  'a zip made by PowerShell': (files) => ({
    'RUN.ZIP': zipSync(remapped(files, ([path, bytes]) => [[path.replaceAll('/', '\\'), bytes]])),
  }),
  'a tar.gz made on macOS': (files) => ({ 'run.tgz': gzipSync(tarOf(fromMac(files, ''))) }),
  'a tar of the current folder, without an extension': (files) => ({
    backup: tarOf(remapped(files, ([path, bytes]) => [[`./${path}`, bytes]])),
  }),
};

describe.each([
  'safetensors-sharded',
  'onnx-external-data',
  'dcp-fsdp',
  'run-healthy',
  'odd-lora-trained',
  'rust-training-checkpoint',
])('%s', (name) => {
  test.each(Object.entries(FORMS))('with %s', async (_, save) => {
    const files = await filesOf(name);
    expect(await resultOf(save(files))).toEqual(await resultOf(files));
  });
});

test.each(Object.entries(FORMS).filter(([form]) => !form.includes('reversed')))(
  'a Trainer’s folder with %s',
  async (_, save) => {
    const files = await filesOf('odd-trainer-nan-loss');
    expect(await resultOf(save(files))).toEqual(await resultOf(files));
  },
);

test.each(['odd-trainer-nan-loss', 'safetensors-sharded', 'odd-lora-trained'])(
  '%s with every file gzipped',
  async (name) => {
    const files = await filesOf(name);
    const gzipped = remapped(files, ([path, bytes]) => [[`${path}.gz`, gzipSync(bytes)]]);
    expect(await resultOf(gzipped)).toEqual(await resultOf(files));
  },
);

test.each(['odd-trainer-nan-loss', 'run-healthy', 'odd-lora-trained'])(
  '%s with upper-case extensions',
  async (name) => {
    const files = await filesOf(name);
    const loud = remapped(files, ([path, bytes]) => [
      [path.replace(/\.\w+$/, (end) => end.toUpperCase()), bytes],
    ]);
    expect(await resultOf(loud)).toEqual(await resultOf(files));
  },
);

test.each([
  'safetensors-cnn',
  'torch-state-dict',
  'torch-legacy',
  'odd-torch-export-pt2',
  'numpy-npz',
  'gguf-llama',
  'onnx-cnn',
  'flax-train-state',
  'rust-exec-json-gzip',
  'rust-exec-msgpack-positional',
  'rust-exec-dtypes',
  'rust-ipfrs-sequence-jsonl',
  'rust-fx-graph-binary',
  'summary-v1',
])('%s opens under any name', async (name) => {
  const files = await filesOf(name);
  const [[path, bytes]] = Object.entries(files) as [Entry];
  const clean = await resultOf(files);
  for (const other of [
    path.toUpperCase(),
    'download',
    'модель 模型.dat',
    `${path}.bak`,
    `${path}.part`,
    `${path}.txt`,
  ])
    expect(await resultOf({ [other]: bytes }), other).toEqual(clean);
});
