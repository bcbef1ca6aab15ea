import { randomLcg, randomNormal, sum } from 'd3';
import { pack } from 'msgpackr';
import { expect, test } from 'vitest';
import { AT_EASE, storedTensor } from '../../../test/support/tensors';
import { differenceOf } from '../../model/derived';
import { countOf } from '../../model/tensor';
import { histogramOf } from './histogram';
import { overviewOf, pictureOf } from './overview';
import { portraitsOf, wholeTileOf } from './portrait';
import { FINITE, NAN, NEG_INF } from './tile';

const portraitOf = async (request, work) => (await portraitsOf([request], work))[0];

function weights(planted = {}) {
  const data = new Float32Array(1000 * 768).map(randomNormal.source(randomLcg(1))(0, 0.02));
  return storedTensor('f32', [1000, 768], Object.assign(data, planted));
}

test.each([600, 3000, 40_000])('a portrait keeps to a budget of %i bytes', async (budget) => {
  const bytes = pack(await portraitOf({ tensor: weights(), budgetBytes: budget }, AT_EASE)).length;
  expect(bytes).toBeLessThan(budget * 1.1);
  expect(bytes).toBeGreaterThan(budget / 2);
});

test('the smallest portrait keeps one NaN, one Inf and one outlier, each in its place', async () => {
  const tensor = weights({ 0: -Infinity, [500 * 768 + 400]: NaN, [1000 * 768 - 1]: 1e6 });
  const { overview } = await portraitOf({ tensor, budgetBytes: 0 }, AT_EASE);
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
  const portrait = await portraitOf({ tensor: weights({ 7: outlier }), budgetBytes: 600 }, AT_EASE);
  const { counts, tails } = portrait.histogram.bulk;
  expect(counts.filter((count) => count > 1000).length).toBeGreaterThan(10);
  expect(sum([...counts, ...tails])).toBe(1000 * 768);
  expect(pack(portrait).length).toBeLessThan(600 * 1.25);
  expect(
    (await portraitOf({ tensor: weights(), budgetBytes: 600 }, AT_EASE)).histogram,
  ).not.toHaveProperty('bulk');
});

test('an overview that does not fit its tensor is left unused', async () => {
  const { overview } = await portraitOf({ tensor: weights(), budgetBytes: 600 }, AT_EASE);
  expect(pictureOf([10, 10], overview)).toBeUndefined();
  expect(pictureOf([1000, 768], { ...overview, bin: [0, -1] })).toBeUndefined();
  expect(pictureOf([1000, 768], { ...overview, scale: [NaN, 0, 0, 0] })).toBeUndefined();
});

test('one reading of two tensors counts as the plain loop does, at the edges of the casts too', async () => {
  const edges = [0, -0, 2 ** -25, 2 ** -17, -(2 ** -10), 2 ** -10 * 1.001, 1e-9, 0.5];
  const rare = { 20_000: NaN, 40_000: 1e-42, 60_000: -Infinity };
  const before = weights({ 60_000: -Infinity });
  const tensor = weights(Object.assign({}, edges, rare));
  const befores = [{ tensor: before, reach: 1 }];
  const { changes, ...own } = await portraitOf({ tensor, budgetBytes: 4000, befores }, AT_EASE);
  const drawn = [
    [own, { tensor }],
    [changes[0].portrait, { tensor: differenceOf(before, tensor), range: [-1, 1] }],
  ];
  for (const [{ histogram, overview }, request] of drawn) {
    const { counts, ...plain } = await histogramOf(request, AT_EASE);
    expect(histogram).toMatchObject(plain);
    // A value within a float32's rounding of an edge may fall on either side.
    expect(sum(histogram.counts)).toBe(sum(counts));
    expect(sum(counts, (count, bin) => Math.abs(count - histogram.counts[bin]))).toBeLessThan(8);
    const alone = await portraitOf({ ...request, budgetBytes: 4000 }, AT_EASE);
    expect(overview.codes).toEqual(alone.overview.codes);
  }
});

test.each([[[37, 1, 53]], [[1001, 7]], [[3, 9001]], [[5, 70_001]]])(
  'the pooled picture of %j is that of its exact tile',
  async (shape) => {
    const data = new Float32Array(countOf(shape)).map(randomNormal.source(randomLcg(2))());
    const tensor = storedTensor(
      'f32',
      shape,
      Object.assign(data, { 5: -Infinity, 6: Infinity, 900: NaN }),
    );
    const { overview } = await portraitOf({ tensor, budgetBytes: 4000, mostBins: 100 }, AT_EASE);
    const { sheet, tile } = await wholeTileOf(tensor, 100, AT_EASE);
    expect(overview).toEqual(overviewOf(sheet, tile));
  },
);

test('neighbours that are drawn together look as each does alone, whatever their layouts', async () => {
  const data = (seed) => new Float32Array(400 * 300).map(randomNormal.source(randomLcg(seed))());
  const chain = [
    storedTensor('f32', [400, 300], data(1)),
    storedTensor('f32', [400, 300], data(2), [1, 400]),
    storedTensor('f64', [400, 300], Float64Array.from(data(3))),
    storedTensor('f32', [400, 300], data(4)),
  ];
  const requests = chain.map((tensor, at) => ({
    tensor,
    budgetBytes: 2000,
    befores: at > 0 ? [{ tensor: chain[at - 1], reach: 8 }] : [],
  }));
  const together = await portraitsOf(requests, AT_EASE);
  for (const [at, { tensor, befores }] of requests.entries()) {
    const { changes = [], ...own } = together[at];
    expect(own).toEqual(await portraitOf({ tensor, budgetBytes: 2000 }, AT_EASE));
    for (const before of befores) {
      const request = { tensor: differenceOf(before.tensor, tensor), range: [-8, 8] };
      const alone = await portraitOf({ ...request, budgetBytes: 2000 }, AT_EASE);
      expect(changes[0].portrait.overview.codes).toEqual(alone.overview.codes);
    }
  }
});
