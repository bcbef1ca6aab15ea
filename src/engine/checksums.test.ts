import { createHash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { zipSync } from 'fflate';
import { expect, test, vi } from 'vitest';
import { catalogOf, filesOf } from '../../test/support/catalog';
import { inputFile, reportOf, scanInputs } from '../../test/support/session';

const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');
const flipped = (bytes, at) => Buffer.from(bytes).fill(bytes[at] ^ 1, at, at + 1);
const onlyFileOf = async (name) => Buffer.from(Object.values(await filesOf(name))[0]);

async function verdictOf(files) {
  const inputs = Object.entries(files).map(([path, data]) => inputFile(path, data));
  const { verdict, findings, errors } = reportOf(await scanInputs(inputs));
  expect(errors).toEqual([]);
  return {
    text: verdict.lines.join(' '),
    bad: findings.filter(({ kind }) => kind === 'bad-checksum'),
  };
}

function npy(values) {
  const header =
    `{'descr': '<f4', 'fortran_order': False, 'shape': (${values.length},), }`.padEnd(117) + '\n';
  return Buffer.concat([
    Buffer.from(`\x93NUMPY\x01\x00\x76\x00${header}`, 'latin1'),
    Buffer.from(values.buffer),
  ]);
}

test.each([
  'torch-state-dict',
  'torch-views',
  'odd-torch-channels-last',
  'odd-torch-deflated',
  'numpy-npz-compressed',
  'keras-model',
  'dcp-two-ranks',
  'dcp-fsdp',
])('the CRCs of %s hold, and the verdict says so', async (name) => {
  const { text, bad } = await verdictOf(await filesOf(name));
  expect([bad, text]).toEqual([[], expect.stringMatching(/Verified: .*the CRC of \d+ zip member/)]);
});

test.each(['tf-dtypes', 'tf-manager', 'tf-saved-model', 'tf-sliced', 'tf-version-1'])(
  'the CRCs in the index of %s hold',
  async (name) => {
    const { text, bad } = await verdictOf(await filesOf(name));
    expect([bad, text]).toEqual([[], expect.stringMatching(/the CRC of \d+ stored tensor/)]);
  },
);

test.each([
  ['tf-sliced', /\.data-/],
  ['tf-manager', /\.data-/],
  ['dcp-two-ranks', /\.distcp$/],
])('one altered bit in %s is found, and its tensor named', async (name, data) => {
  const files = await filesOf(name);
  const { tensors } = (await catalogOf(files)).checkpoints[0];
  const tensor = tensors.find(({ shape, role }) => shape.length > 1 && role === 'weight');
  const { origin, offset } = tensor.values.pieces[0];
  const path = Object.keys(files).find(
    (one) => data.test(one) && files[one].length === origin.size,
  );
  const { bad } = await verdictOf({ ...files, [path]: flipped(files[path], offset) });
  expect(bad).toMatchObject([{ severity: 'error', tensor: tensor.name }]);
});

test('CRCs that were not written are not called verified', async () => {
  const { text, bad } = await verdictOf(await filesOf('odd-torch-zero-crc'));
  expect([bad, text.includes('the CRC of')]).toEqual([[], false]);
});

test('a tensor of several parts is verified in the scan’s own read, and its last bit counts', async () => {
  const values = new Float32Array(2 ** 22 + 1000).map((_, at) => 1 + (at % 7));
  const zip = Buffer.from(
    zipSync({ 'big.npy': npy(values), 'small.npy': npy(values.slice(0, 9)) }, { level: 0 }),
  );
  const slice = vi.spyOn(Blob.prototype, 'slice');
  expect((await verdictOf({ 'a.npz': zip })).bad).toEqual([]);
  expect(slice.mock.calls.reduce((sum, [from, to]) => sum + to - from, 0)).toBeLessThan(
    zip.length * 1.02,
  );
  slice.mockRestore();
  const last = zip.indexOf('PK\x03\x04', 100) - 4;
  expect((await verdictOf({ 'a.npz': flipped(zip, last) })).bad).toMatchObject([{ tensor: 'big' }]);
});

test('the members of a zipped folder are verified', async () => {
  const model = await onlyFileOf('safetensors-cnn');
  const zip = Buffer.from(zipSync({ 'run/model.safetensors': model }, { level: 0 }));
  expect((await verdictOf({ 'run.zip': zip })).text).toContain('the CRC of 1 zip member');
  expect((await verdictOf({ 'run.zip': flipped(zip, model.length - 99) })).bad).toHaveLength(1);
});

test.each([
  ['m/SHA256SUMS', (sum) => `${sum}  w.safetensors\n${sha256('')}  absent.bin\n`],
  ['m/SHA256SUMS', (sum) => `\uFEFF${sum.toUpperCase()} *./w.safetensors\r\n`],
  ['m/SHA256SUMS', (sum) => `${sum}  /data/models/w.safetensors\n${sha256('')}  /data/other\n`],
  ['SHA256SUMS.txt', (sum) => `SHA256 (m/w.safetensors) = ${sum}\n`],
  ['m/w.safetensors.sha256', (sum) => sum],
  ['m/w.safetensors.sha256', (sum) => `${sum}  -\n`],
])('%s is held against the file (case %#)', async (list, write) => {
  const model = await onlyFileOf('safetensors-cnn');
  const beside = (bytes) => verdictOf({ 'm/w.safetensors': bytes, [list]: write(sha256(model)) });
  expect((await beside(model)).text).toContain('the SHA-256 of 1 file');
  expect((await beside(flipped(model, model.length - 4))).bad).toMatchObject([
    { severity: 'error', message: expect.stringContaining(list.split('/').at(-1)) },
  ]);
});

test('the sum of a compressed file is that of its compressed bytes', async () => {
  const gzip = gzipSync(await onlyFileOf('safetensors-cnn'));
  const { text } = await verdictOf({
    'w.safetensors.gz': gzip,
    SHA256SUMS: `${sha256(gzip)}  w.safetensors.gz`,
  });
  expect(text).toContain('the SHA-256 of 1 file');
});
