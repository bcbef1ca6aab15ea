import { expect, test } from 'vitest';
import { AT_EASE, storedTensor } from '../../../test/support/tensors';
import { gatherBlocks } from '../../values/blocks';
import { readBlocks } from '../../values/read';
import { histogramOf } from './histogram';

const count = (dtype, data, bins) =>
  histogramOf({ tensor: storedTensor(dtype, [data.length], data), bins }, AT_EASE);

test('counts every finite value once, by value and by octave', async () => {
  const histogram = await count('f32', Float32Array.of(-4, -1, 0, 0, 1.5, 4, NaN, Infinity), 4);
  expect(histogram).toMatchObject({
    min: -4,
    max: 4,
    counts: [1, 1, 3, 1],
    firstOctave: 0,
    octaves: [2, 0, 2],
  });
});

test('gives each integer a bin, and spans the widest float64 range', async () => {
  expect((await count('i8', Int8Array.of(1, 2, 2, 4))).counts).toEqual([1, 2, 0, 1]);
  expect((await count('f64', Float64Array.of(-1.7e308, 1, 1.7e308), 3)).counts).toEqual([1, 1, 1]);
});

test('has one bin for a constant, and none where nothing is finite', async () => {
  expect(await count('f32', Float32Array.of(0, 0))).toMatchObject({ counts: [2], octaves: [] });
  expect((await count('f32', Float32Array.of(NaN))).counts).toEqual([]);
});

// On each side of both ends, under rounding to nearest, ties to even.
test.each([
  ['f16', [65_519.99, 1.0001 * 2 ** -25], 65_520, 2 ** -25],
  ['f8e4m3', [464, 1.0001 * 2 ** -10], 464.001, 2 ** -10],
  ['f8e5m2', [61_439.99, 1.0001 * 2 ** -17], 61_440, 2 ** -17],
])('knows where %s ends', async (type, kept, overflowing, flushed) => {
  const data = Float32Array.of(0, Infinity, ...kept, overflowing, -overflowing, -flushed);
  expect((await count('f32', data))[type]).toEqual([2, 1]);
});

test.each(['bf16', 'f16'])('many %s values count as their float32 twins do', async (dtype) => {
  // Every pattern, unevenly often, and a number of them that is no multiple of four.
  const patterns = Uint16Array.from({ length: 600_001 }, (_, at) => Math.imul(at, at + 7) >>> 9);
  const tensor = storedTensor(dtype, [patterns.length], patterns);
  const twins = await gatherBlocks(readBlocks(tensor), patterns.length);
  expect(await histogramOf({ tensor }, AT_EASE)).toEqual(await count('f32', twins));
});
