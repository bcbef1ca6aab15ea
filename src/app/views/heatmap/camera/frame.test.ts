import { expect, test } from 'vitest';
import { binOf, cellAt, frameOf, moved, viewOf } from './frame';

const setting = { size: [131_072, 8192], room: [600, 800] };

test('an oblong tensor fills the plot, with no bin smaller than a pixel', () => {
  const frame = frameOf(setting, null);
  expect(frame.origin).toEqual([0, 0]);
  expect(viewOf(frame)).toEqual({ start: [0, 0], end: setting.size });
  expect(binOf(frame)).toEqual([256, 16]);
});

test('zooming keeps the value under the pointer, down to square cells', () => {
  let frame = frameOf(setting, null);
  const cell = cellAt(frame, [100, 700]);
  for (let notch = 0; notch < 60; notch++) frame = moved(frame, 1.3, [100, 700]);
  cellAt(frame, [100, 700]).forEach((at, d) => expect(at).toBeCloseTo(cell[d], 3));
  expect(frame.scale).toEqual([96, 96]);
});

test('a camera from a damaged link stays on the sheet', () => {
  const { end } = viewOf(frameOf(setting, { centre: [1e300, 1e300], zoom: 1e300 }));
  expect(end).toEqual(setting.size);
});
