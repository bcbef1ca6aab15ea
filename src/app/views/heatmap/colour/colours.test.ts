import { randomLcg, randomNormal } from 'd3';
import { expect, test } from 'vitest';
import { AT_EASE, storedTensor } from '../../../../../test/support/tensors';
import { histogramWithBulk } from '../../../../measure/tiles/histogram';
import { wholeTileOf } from '../../../../measure/tiles/portrait';
import { valueBars } from '../histogram/bars';
import { placerOf, rampOf } from './colours';
import { fitNumber } from '../draw/draw-numbers';
import { outlierLimitOf, robustRange, surveyOf } from './range';
import { spotsOf } from '../draw/spots';

const noise = (mean, deviation) =>
  new Float64Array(10_000).map(randomNormal.source(randomLcg(1))(mean, deviation));
const square = (data) => storedTensor('f64', [100, 100], data);
const tileOf = async (data) => (await wholeTileOf(square(data), 10_000, AT_EASE)).tile;
const rangeOf = async (data, scale = 'linear') =>
  robustRange(surveyOf([await tileOf(data)], 'largest'), scale);

test('the range of signed data is even about zero, and deaf to an outlier', async () => {
  const { low, high } = await rangeOf(Object.assign(noise(0, 1), { 5: 1e30, 6: NaN }));
  expect(low).toBe(-high);
  expect(high).toBeCloseTo(2.6, 0);
});

test('the range suits gains near one, sparse data, extremes and zeros', async () => {
  const gains = await rangeOf(noise(1, 0.01));
  expect([gains.low, gains.high]).toEqual([expect.closeTo(0.974, 2), expect.closeTo(1.026, 2)]);
  expect(await rangeOf(Object.assign(new Float64Array(10_000), { 77: 3 }))).toMatchObject({
    low: 0,
    high: 3,
  });
  const huge = await rangeOf(noise(0, 1).map((value) => Math.sign(value) * 1.79e308));
  expect(placerOf({ ...huge, scale: 'linear' })(0)).toBe(0.5);
  expect(await rangeOf(new Float64Array(10_000))).toBeNull();
});

test('zero keeps the middle colour in a lopsided range', () => {
  const colourOfZero = (low, high) => {
    const colouring = { low, high, unit: 1, scale: 'linear', map: 'auto', inverted: false };
    return rampOf(colouring, { dark: false })(placerOf(colouring)(0));
  };
  expect(colourOfZero(-1, 9)).toBe(colourOfZero(-5, 5));
});

test('a lone NaN and a lone outlier are marked beside crowds of their kind', async () => {
  const data = Object.assign(noise(0, 1), { 5050: NaN, 9090: 50 })
    .fill(NaN, 0, 100)
    .fill(80, 200, 264);
  const tile = await tileOf(data);
  const { lonely, peak } = spotsOf(tile, outlierLimitOf(surveyOf([tile], 'largest')));
  expect(lonely).toMatchObject({ nan: [5050], outlier: [9090] });
  expect(peak).toBe(200);
});

test.each([
  [400, 0],
  [1e6, 0],
  [1e30, 0],
  [-1e30, 0],
  [1e6, 100],
])('beside %d, the histogram closes in on the bulk about %d', async (outlier, centre) => {
  const tensor = square(Object.assign(noise(centre, 1), { 5: outlier }));
  const histogram = await histogramWithBulk({ tensor, bins: 4096 }, AT_EASE);
  const { counts, tails, valueAt } = valueBars(histogram);
  expect(tails).toEqual(outlier > 0 ? [0, 1] : [1, 0]);
  expect(counts.reduce((sum, count) => sum + count)).toBe(9999);
  expect(counts.filter(Boolean).length).toBeGreaterThan(16);
  expect(valueAt(1) - valueAt(0)).toBeLessThan(20);
  expect(valueBars(histogram, { whole: true }).tails).toEqual([0, 0]);
});

test.each([
  [-0.013394, 8, '-0.0134'],
  [-0.013394, 5, '-.013'],
  [1.234e-12, 8, '1.23e-12'],
  [123_456, 8, '123456'],
  [123_456, 5, '1.2e5'],
  [-1e-300, 5, ''],
])('%d in %i letters is "%s"', (value, letters, text) =>
  expect(fitNumber(value, letters)).toBe(text),
);
