import { randomLcg, randomNormal, range } from 'd3';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { anyDType, anySeed, anyShape, randomTensor } from '../../test/support/random-tensors';
import { localPool } from '../../test/support/session';
import { storedTensor } from '../../test/support/tensors';
import { samplePositions } from '../measure/scan/sample';
import { MeasurementStore } from '../model/measurement-store';
import { deltaOf, statisticsOf } from '../model/measurements';
import { Scanner } from './scanner';

async function measure(...chain) {
  const store = new MeasurementStore();
  await new Scanner(localPool(), store).measure([chain]);
  expect([...store.current.failures]).toEqual([]);
  return {
    ...statisticsOf(store.current, chain.at(-1)),
    delta: chain.length > 1 ? deltaOf(store.current, ...chain.slice(-2)) : undefined,
  };
}

function normal(length, seed, deviation = 0.02) {
  const next = randomNormal.source(randomLcg(seed))(0, deviation);
  const pool = Float32Array.from({ length: Math.min(length, 100_003) }, next);
  return new Float32Array(length).map((_, at) => pool[at % pool.length]);
}

const toBf16 = (values) =>
  new Uint16Array(new Uint32Array(values.buffer).map((bits) => (bits + 0x8000) >>> 16));

const transposed = (values, [rows, columns]) =>
  values.map((_, at) => values[(at % rows) * columns + Math.floor(at / rows)]);

const STORED = {
  f32: (values, shape) => storedTensor('f32', shape, values),
  f64: (values, shape) => storedTensor('f64', shape, new Float64Array(values)),
  bf16: (values, shape) => storedTensor('bf16', shape, toBf16(values)),
  transposed: (values, shape) =>
    storedTensor('f32', shape, transposed(values, shape), [1, shape[0]]),
};

const CASES = [
  ...Object.keys(STORED).flatMap((kind) => [
    [kind, [40, 5]],
    [kind, [300, 1001]],
  ]),
  ['bf16', [4300, 1001]],
  ['transposed', [4300, 1001]],
];

test('the sample holds the same positions in every dtype and layout', () =>
  fc.assert(
    fc.asyncProperty(anyDType, anyShape, anySeed, async (dtype, shape, seed) => {
      const [other, { tensor, expected }] = [1, 0].map((at) =>
        randomTensor(dtype, shape, seed + at),
      );
      const wanted = samplePositions(expected.length).map((at) =>
        Math.fround(Number(expected[at])),
      );
      for (const chain of [[tensor], [other.tensor, tensor]]) {
        expect([...(await measure(...chain)).sample]).toEqual(wanted);
      }
    }),
    { seed: 5, numRuns: 150 },
  ));

describe.each(CASES)('rows, stored as %s %j', (kind, shape) => {
  const [rows, columns] = shape;
  const rowOf = (at) => Math.floor(at / columns);
  const before = normal(rows * columns, 1);

  test('those that only shrank, and zero ones, are still', async () => {
    const start = before.map((value, at) => (rowOf(at) === 1 ? 0 : value));
    const update = normal(rows * columns, 2, 0.005);
    const after = start.map((value, at) => value * 0.97 + (rowOf(at) % 5 === 1 ? 0 : update[at]));
    const found = await measure(STORED[kind](start, shape), STORED[kind](after, shape));
    expect(found.delta.stillRows).toBe(rows / 5);
    expect([...found.sample]).toEqual(
      samplePositions(after.length).map((at) => expect.closeTo(after[at], 3)),
    );
  });

  test('zero, tiny and repeated ones are told apart', async () => {
    const values = before.slice();
    values.fill(0, 3 * columns, 5 * columns);
    for (const at of range(7 * columns, 8 * columns)) values[at] *= 1e-20;
    for (const row of [20, rows - 1]) values.copyWithin(row * columns, 9 * columns, 10 * columns);
    expect((await measure(STORED[kind](values, shape))).oddRows).toEqual({
      zero: { count: 2, first: [3, 4] },
      tiny: { count: 1, first: [7] },
      repeated: { count: 3, first: [9, 20, rows - 1] },
    });
  });

  test('outliers are counted and found', async () => {
    const values = before.slice();
    values[7] = 1e9;
    values[values.length - 9] = -3e37;
    values[50] = 500;
    const found = await measure(STORED[kind](values, shape));
    expect(found.outliers).toEqual({ count: 2, isExact: true, position: values.length - 9 });
    expect(found.typical).toBeCloseTo(0.0135, 2);
  });
});

test('ordinary weights and an identity have nothing odd', async () => {
  const found = await measure(STORED.f32(normal(6000, 1), [60, 100]));
  expect([found.outliers, found.zeroRuns, found.oddRows]).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
  const identity = new Float32Array(10_000).map((_, at) => Number(at % 101 === 0));
  expect((await measure(STORED.f32(identity, [100, 100]))).oddRows).toBeUndefined();
});

test('still rows are not counted where rounding hides how the others turned', async () => {
  const before = normal(6400, 1);
  const update = normal(6400, 2, 4e-5);
  const after = before.map((value, at) => value + update[at]);
  const { delta } = await measure(STORED.bf16(before, [100, 64]), STORED.bf16(after, [100, 64]));
  expect(delta.changedElements).toBeGreaterThan(0);
  expect(delta.stillRows).toBeUndefined();
});

test('runs of zeros are those that a plain search finds, across blocks', () => {
  const length = fc.oneof(fc.nat(70), fc.constantFrom(65_500, 65_536, 131_080));
  return fc.assert(
    fc.asyncProperty(fc.array(length, { minLength: 1, maxLength: 7 }), async (lengths) => {
      const text = lengths.map((count, at) => String(at % 2).repeat(count)).join('');
      const values = new Uint8Array(Buffer.from(text)).map((code) => code - 48);
      const runs = [...text.matchAll(/0+/g)].map((run) => [run.index, run[0].length]);
      const long = runs.filter(([, count]) => count >= 32);
      const [longestAt, longest] = long.reduce((a, b) => (b[1] > a[1] ? b : a), [0, 0]);
      const wanted = {
        leading: text.startsWith('0') ? runs[0][1] : 0,
        trailing: text.endsWith('0') ? runs.at(-1)[1] : 0,
        longest,
        longestAt,
        inLongRuns: long.reduce((sum, [, count]) => sum + count, 0),
      };
      const { zeroRuns } = await measure(storedTensor('u8', [values.length], values));
      expect(zeroRuns).toEqual(Object.values(wanted).some(Boolean) ? wanted : undefined);
    }),
    { seed: 3, numRuns: 80 },
  );
});

test('a copy in a coarser type differs by rounding only if every value does', async () => {
  const values = normal(200_000, 1);
  const relation = async (copy) =>
    (await measure(STORED.f32(values, [200_000]), storedTensor('bf16', [200_000], copy))).delta
      .relation;
  const copy = toBf16(values);
  expect(await relation(copy)).toBe('rounding');
  expect(await relation(copy.with(150_000, copy[150_000] + 2))).toBe('changed');
  expect(await relation(copy.with(3, 0x7f80))).toBe('changed');
});
