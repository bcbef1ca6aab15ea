import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { entriesOf } from '../../../test/support/fixtures';
import { scanCase } from '../../../test/support/session';
import { AT_EASE, storedTensor } from '../../../test/support/tensors';
import { wholeOf } from '../../values/boxes';
import { csvOf, npyOf } from './export';

const whole = (tensor) => ({ tensor, box: wholeOf(tensor.shape) });
const bytesOf = async (blob) => Buffer.from(await (await blob).arrayBuffer());

test.each(['numpy-c-order', 'numpy-f16', 'numpy-complex'])(
  'saves %s as NumPy did',
  async (name) => {
    const [tensor] = (await scanCase(name)).catalog.runs[0].checkpoints[0].tensors;
    expect(await bytesOf(npyOf(whole(tensor), AT_EASE))).toEqual(
      await readFile(entriesOf(name)[0]),
    );
  },
);

test('saves part of a bf16 tensor as float32', async () => {
  const tensor = storedTensor('bf16', [2, 2], Uint16Array.of(0, 0, 0x3f80, 0xc040));
  const bytes = await bytesOf(npyOf({ tensor, box: { start: [1, 0], shape: [1, 2] } }, AT_EASE));
  expect(bytes.toString('latin1')).toContain(
    "{'descr': '<f4', 'fortran_order': False, 'shape': (1, 2), }",
  );
  expect([bytes.readFloatLE(128), bytes.readFloatLE(132), bytes.length]).toEqual([1, -3, 136]);
});

test('writes CSV with the digits that each value needs', async () => {
  const text = async (...made) => (await csvOf(whole(storedTensor(...made)), AT_EASE)).text();
  expect(await text('f32', [2, 2], Float32Array.of(0.1, NaN, -Infinity, 1 / 3))).toBe(
    '0.1,NaN\n-Infinity,0.33333334\n',
  );
  expect(await text('i64', [2], BigInt64Array.of(2n ** 60n + 1n, -1n))).toBe(
    '1152921504606846977\n-1\n',
  );
});

test('refuses a CSV too large to save, before reading', async () => {
  const tensor = storedTensor('u8', [2 ** 25], new Uint8Array(0));
  await expect(csvOf(whole(tensor), AT_EASE)).rejects.toMatchObject({ kind: 'limit' });
});
