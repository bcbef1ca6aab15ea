import { randomLcg, randomNormal, range } from 'd3';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { AT_EASE, storedTensor } from '../../../test/support/tensors';
import { lowRankOf, stableRankOf } from '../../model/spectrum';
import { spectrumOf } from './spectrum';

/** A dense matrix with exactly these singular values: a diagonal one, reflected from both sides. */
function matrixWith(singular, rows, columns, seed = 1) {
  const normal = randomNormal.source(randomLcg(seed))();
  const data = new Float64Array(rows * columns);
  singular.forEach((value, at) => (data[at * columns + at] = value));
  for (const [length, step, lines, lineStep] of [
    [columns, 1, rows, columns],
    [rows, columns, columns, 1],
  ]) {
    const mirror = Array.from({ length }, normal);
    const square = mirror.reduce((sum, value) => sum + value ** 2, 0);
    for (let line = 0; line < lines; line++) {
      const along = mirror.reduce((sum, it, at) => sum + it * data[line * lineStep + at * step], 0);
      mirror.forEach((it, at) => (data[line * lineStep + at * step] -= (2 * along * it) / square));
    }
  }
  return storedTensor('f32', [rows, columns], Float32Array.from(data));
}

const SPECTRA = {
  flat: (share) => 1 - share ** (2 / 3),
  falling: (share) => 1 / (1 + 50 * share),
  equal: () => 1,
  'barely spiked': (share) => (share === 0 ? 1.015 : 1 - share ** (2 / 3) / 2),
  'repeated over a floor': (_, at) => (at < 8 ? 1 : 0.02),
};

test.each(Object.keys(SPECTRA))('a %s spectrum is found within 1%, at any size and scale', (name) =>
  fc.assert(
    fc.asyncProperty(
      fc.integer({ min: 1, max: 300 }),
      fc.integer({ min: 1, max: 300 }),
      fc.constantFrom(1, 1e-30, 1e30),
      fc.constantFrom(1, 17),
      fc.constantFrom(undefined, 0),
      async (rows, columns, size, count, mostHeld) => {
        const side = Math.min(rows, columns);
        const wanted = range(side).map((at) => size * SPECTRA[name](at / side, at));
        const tensor = matrixWith(wanted, rows, columns);
        const found = await spectrumOf({ tensor, count, mostHeld }, AT_EASE);
        expect(found.values).toHaveLength(Math.min(count, side));
        found.values.forEach((it, at) => expect(Math.abs(it / wanted[at] - 1)).toBeLessThan(0.01));
        const stableRank = wanted.reduce((sum, it) => sum + (it / wanted[0]) ** 2, 0);
        expect(Math.abs(stableRankOf(found) / stableRank - 1)).toBeLessThan(0.01);
      },
    ),
    { seed: 3, numRuns: 25 },
  ),
);

test('a matrix of low rank is called so, and one that only falls is not', async () => {
  const rankOf = async (values) =>
    lowRankOf(await spectrumOf({ tensor: matrixWith(values, 200, 150), count: 17 }, AT_EASE));
  expect(await rankOf([9, 1, 1, 0.5, 0.5, 0.4, 0.3, 0.2])).toMatchObject({ rank: 8 });
  expect(await rankOf(range(150).map((at) => 1 / (1 + at)))).toBeUndefined();
});

test('zeros have no stable rank, NaN has no spectrum, and only a large matrix is estimated', async () => {
  const of = (tensor) => spectrumOf({ tensor, count: 1 }, AT_EASE);
  expect(stableRankOf(await of(matrixWith([], 5, 5)))).toBeNull();
  expect(await of(matrixWith([NaN], 5, 5))).toBeNull();
  expect(await of(matrixWith([2, 1], 40, 500))).toMatchObject({ isEstimate: false });
  expect(await of(matrixWith([2, 1], 400, 500))).toMatchObject({ isEstimate: true });
});

test('it stops when it is cancelled', async () => {
  let turns = 0;
  const yieldIfDue = () =>
    ++turns > 3 ? Promise.reject(new Error('cancelled')) : Promise.resolve();
  const tensor = matrixWith([2, 1], 100, 100);
  await expect(spectrumOf({ tensor, count: 1 }, { yieldIfDue })).rejects.toThrow('cancelled');
});
