import { expect, test } from 'vitest';
import { geometryOf } from './geometry';

const rows = [true, undefined, false].map((isOpen) => ({ isOpen, label: 'w', depth: 0 }));
const topsAt = (height) => [...geometryOf({ width: 900, height }, rows, [0, 4]).tops];

test('a heading does not grow with the cells, and shrinks with them', () => {
  expect(topsAt(600)).toEqual([0, 24, 84, 144]);
  expect(topsAt(130)).toEqual([0, 24, 64, 104]);
  expect(topsAt(40)).toEqual([0, 18, 36, 54]);
});
