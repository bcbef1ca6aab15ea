import { randomLcg, randomNormal, sum } from 'd3';
import { pack } from 'msgpackr';
import { expect, test } from 'vitest';
import { AT_EASE, storedTensor } from '../../../test/support/tensors';
import { pictureOf } from './overview';
import { portraitOf } from './portrait';
import { FINITE, NAN, NEG_INF } from './tile';

function weights(planted = {}) {
  const data = new Float32Array(1000 * 768).map(randomNormal.source(randomLcg(1))(0, 0.02));
  return storedTensor('f32', [1000, 768], Object.assign(data, planted));
}

test.each([600, 3000, 40_000])('a portrait keeps to a budget of %i bytes', async (budget) => {
  const bytes = pack(await portraitOf(weights(), { budgetBytes: budget }, AT_EASE)).length;
  expect(bytes).toBeLessThan(budget * 1.1);
  expect(bytes).toBeGreaterThan(budget / 2);
});

test('the smallest portrait keeps one NaN, one Inf and one outlier, each in its place', async () => {
  const tensor = weights({ 0: -Infinity, [500 * 768 + 400]: NaN, [1000 * 768 - 1]: 1e6 });
  const { overview } = await portraitOf(tensor, { budgetBytes: 0 }, AT_EASE);
  const { tile } = pictureOf(tensor.shape, overview);
  const columns = Math.ceil(768 / tile.bin[1]);
  expect(tile.flags[0]).toBe(NEG_INF);
  expect(tile.flags.indexOf(NAN)).toBe(
    Math.floor(500 / tile.bin[0]) * columns + Math.floor(400 / tile.bin[1]),
  );
  expect(tile.max.at(-1)).toBeCloseTo(1e6, 0);
  const usual = tile.max.filter((_, at) => tile.flags[at] === FINITE).slice(0, -1);
  expect(usual.every((value) => Math.abs(value) > 0.06 && Math.abs(value) < 0.13)).toBe(true);
});

test.each([55, 1e30])('a portrait keeps the bell beside %d, near its budget', async (outlier) => {
  const portrait = await portraitOf(weights({ 7: outlier }), { budgetBytes: 600 }, AT_EASE);
  const { counts, tails } = portrait.histogram.bulk;
  expect(counts.filter((count) => count > 1000).length).toBeGreaterThan(10);
  expect(sum([...counts, ...tails])).toBe(1000 * 768);
  expect(pack(portrait).length).toBeLessThan(600 * 1.25);
  expect((await portraitOf(weights(), { budgetBytes: 600 }, AT_EASE)).histogram).not.toHaveProperty(
    'bulk',
  );
});

test('an overview that does not fit its tensor is left unused', async () => {
  const { overview } = await portraitOf(weights(), { budgetBytes: 600 }, AT_EASE);
  expect(pictureOf([10, 10], overview)).toBeUndefined();
  expect(pictureOf([1000, 768], { ...overview, bin: [0, -1] })).toBeUndefined();
  expect(pictureOf([1000, 768], { ...overview, scale: [NaN, 0, 0, 0] })).toBeUndefined();
});
