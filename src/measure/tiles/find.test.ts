import { expect, test } from 'vitest';
import { AT_EASE, storedTensor } from '../../../test/support/tensors';
import { findValue } from './find';

const data = Object.assign(new Float32Array(300_000).fill(1), {
  7: -Infinity,
  1005: NaN,
  150_000: -9,
  299_999: NaN,
});
const tensor = storedTensor('f32', [300, 1000], data);
const find = async (what, more = {}) =>
  (await findValue({ tensor, what, ...more }, AT_EASE))?.index;

test('goes from NaN to NaN, and round', async () => {
  expect(await find('nan')).toEqual([1, 5]);
  expect(await find('nan', { after: [1, 5] })).toEqual([299, 999]);
  expect(await find('nan', { after: [299, 999] })).toEqual([1, 5]);
});

test('finds the largest finite magnitude, an Inf, and the worst in a box', async () => {
  expect(await find('largest')).toEqual([150, 0]);
  expect(await find('inf', { after: [0, 7] })).toEqual([0, 7]);
  expect(await find('worst', { boxes: [{ start: [0, 0], shape: [2, 10] }] })).toEqual([1, 5]);
  expect(await find('worst', { boxes: [{ start: [0, 0], shape: [1, 10] }] })).toEqual([0, 7]);
  expect(await find('nan', { boxes: [{ start: [2, 0], shape: [9, 10] }] })).toBeUndefined();
});
