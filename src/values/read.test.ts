import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import {
  anyDType,
  anySeed,
  anyShape,
  randomTensor,
  referenceStep,
} from '../../test/support/random-tensors';
import { seeded } from '../../test/support/random-tensors';
import { storedTensor, tensorOf } from '../../test/support/tensors';
import { cropOf, differenceOf, reshapedOf } from '../model/derived';
import { DTYPES } from '../model/dtypes';
import { countOf, unravel } from '../model/tensor';
import { storageOrder, withAxes } from './layout';
import { exactAt, readBlocks, readExact, readStored } from './read';

const RUNS = { seed: 5, numRuns: 300 };

async function valuesOf(tensor, box?) {
  const values = [];
  for await (const block of readBlocks(tensor, { box })) {
    expect(block.start).toBe(values.length);
    for (let at = 0; at < block.values.length; at++) values.push(exactAt(block, at));
  }
  return values;
}

function randomBox(shape, seed) {
  const random = seeded(seed);
  const start = shape.map((size) => random(2) * random(size || 1));
  return { start, shape: shape.map((size, axis) => size && 1 + random(size - start[axis])) };
}

function within(values, shape, box) {
  return Array.from({ length: countOf(box.shape) }, (_, position) => {
    const index = unravel(position, box.shape);
    return values[index.reduce((sum, at, axis) => sum * shape[axis] + at + box.start[axis], 0)];
  });
}

describe('against values decoded one by one', () => {
  test('any dtype in any layout, whole, by box and cropped', () =>
    fc.assert(
      fc.asyncProperty(anyDType, anyShape, anySeed, async (dtype, shape, seed) => {
        const { tensor, expected } = randomTensor(dtype, shape, seed);
        expect(await valuesOf(tensor)).toEqual(expected);
        const box = randomBox(shape, seed);
        expect(await valuesOf(tensor, box)).toEqual(within(expected, shape, box));
        expect(await valuesOf(cropOf(tensor, box))).toEqual(within(expected, shape, box));
      }),
      RUNS,
    ));

  test('a box of a new shape', () =>
    fc.assert(
      fc.asyncProperty(anyDType, anyShape, anySeed, async (dtype, shape, seed) => {
        const { tensor, expected } = randomTensor(dtype, shape, seed);
        const width = 1 + seeded(seed)(7);
        const folded = [Math.floor(expected.length / width), width];
        const box = randomBox(folded, seed);
        expect(await valuesOf(reshapedOf(tensor, folded), box)).toEqual(
          within(expected, folded, box),
        );
      }),
      RUNS,
    ));

  test('a difference of any two real dtypes', () =>
    fc.assert(
      fc.asyncProperty(anyDType, anyDType, anyShape, anySeed, async (from, to, shape, seed) => {
        fc.pre(!from.startsWith('c') && !to.startsWith('c'));
        const [a, b] = [randomTensor(from, shape, seed), randomTensor(to, shape, ~seed)];
        const steps = await valuesOf(differenceOf(a.tensor, b.tensor));
        const isRight = (step, at) => {
          const wanted = referenceStep(a.expected[at], b.expected[at]);
          return Object.is(step + 0, wanted + 0) || Math.abs(step / wanted - 1) < 1e-15;
        };
        expect(steps.map(isRight)).toEqual(a.expected.map(() => true));
      }),
      RUNS,
    ));

  test('a box of GGUF blocks is that part of the whole', async () => {
    const random = seeded(3);
    for (const [dtype, { kind, blockBytes, blockValues }] of Object.entries(DTYPES)) {
      if (kind !== 'block') continue;
      const shape = [3, 2, 768];
      const bytes = new Uint8Array((countOf(shape) / blockValues) * blockBytes).map(() =>
        random(256),
      );
      const tensor = storedTensor(dtype, shape, bytes);
      const whole = await valuesOf(tensor);
      for (let seed = 0; seed < 8; seed++) {
        const box = randomBox(shape, random(1e6));
        expect(await valuesOf(tensor, box)).toEqual(within(whole, shape, box));
      }
    }
  });
});

test('every f16 and bf16 pattern keeps its value and its sign', async () => {
  const patterns = Uint16Array.from({ length: 65_536 }, (_, bits) => bits);
  const f16 = await valuesOf(storedTensor('f16', [65_536], patterns));
  expect([1, 0x3ff, 0x400, 0x3c00, 0x7bff, 0x7c00, 0x7c01].map((bits) => f16[bits])).toEqual([
    2 ** -24,
    1023 * 2 ** -24,
    2 ** -14,
    1,
    65_504,
    Infinity,
    NaN,
  ]);
  expect(f16.slice(0, 0x7c00).every((value, bits) => value < f16[bits + 1])).toBe(true);
  expect(f16.slice(0x8000)).toEqual(f16.slice(0, 0x8000).map((value) => -value));
  const widened = new Float32Array(Uint32Array.from(patterns, (bits) => bits << 16).buffer);
  expect(await valuesOf(storedTensor('bf16', [65_536], patterns))).toEqual([...widened]);
});

test('one value is read exactly', async () => {
  const wide = storedTensor('i64', [3], BigInt64Array.of(7n, 2n ** 63n - 1n, -(2n ** 53n) - 1n));
  expect(await Promise.all([0, 1, 2].map((at) => readExact(wide, [at])))).toEqual([
    7,
    2n ** 63n - 1n,
    -(2n ** 53n) - 1n,
  ]);
  const complex = storedTensor('c64', [2], Float32Array.of(1, 2, 3, -4));
  expect(await readExact(complex, [1])).toEqual({ real: 3, imaginary: -4 });
  await expect(readExact(complex, [2])).rejects.toMatchObject({ kind: 'malformed' });
});

test('stored bytes come row-major and little-endian', async () => {
  const { values } = storedTensor('u16', [2, 2], Uint8Array.of(0, 1, 0, 2, 0, 3, 0, 4), [1, 2]);
  const bytes = [];
  for await (const block of readStored({ shape: [2, 2], values: { ...values, bigEndian: true } })) {
    bytes.push(...block.bytes);
  }
  expect(bytes).toEqual([1, 0, 3, 0, 2, 0, 4, 0]);
});

test('what cannot be read is refused with its reason', async () => {
  const short = storedTensor('f32', [3], new Float32Array(2));
  await expect(valuesOf(short)).rejects.toMatchObject({ kind: 'truncated' });
  await expect(
    valuesOf({
      ...short,
      shape: [4],
      values: storedTensor('f32', [2], new Float32Array(2)).values,
    }),
  ).rejects.toThrow('leave a part');
  await expect(valuesOf(storedTensor('q8_0', [2, 16], new Uint8Array(34)))).rejects.toThrow(
    'whole blocks',
  );
  const absent = tensorOf('f32', [1], { kind: 'absent', reason: 'Left out.' });
  await expect(valuesOf(absent)).rejects.toThrow('Left out.');
});

describe('a tensor of 24 MiB', () => {
  const data = new Float32Array(6 * 2 ** 20).map((_, at) => at);

  /** The lengths of the reads that its file sees. */
  function watch({ values }) {
    const slice = vi.spyOn(values.pieces[0].origin.blob, 'slice');
    return () => slice.mock.calls.map(([from, to]) => to - from);
  }

  test('gives a column of near rows in one read, and of far rows in a small read each', async () => {
    for (const [rows, reads] of [
      [6144, 1],
      [12, 12],
    ]) {
      const columns = data.length / rows;
      const tensor = storedTensor('f32', [rows, columns], data);
      const lengths = watch(tensor);
      const column = await valuesOf(tensor, { start: [0, 5], shape: [rows, 1] });
      expect(column).toEqual(column.map((_, row) => row * columns + 5));
      expect(lengths()).toHaveLength(reads);
    }
  });

  test('in Fortran order is read once, in either order', async () => {
    const tensor = storedTensor('f32', [2048, 3072], data, [1, 2048]);
    const lengths = watch(tensor);
    for (const [readable, valueAt] of [
      [tensor, (at) => Math.floor(at / 3072) + (at % 3072) * 2048],
      [withAxes(tensor, storageOrder(tensor)), (at) => at],
    ]) {
      let right = 0;
      for await (const { start, values } of readBlocks(readable)) {
        right += values.filter((value, at) => value === valueAt(start + at)).length;
      }
      expect(right).toBe(data.length);
    }
    expect(lengths()).toEqual([data.byteLength, data.byteLength]);
  });
});
