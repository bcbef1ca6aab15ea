// @vitest-environment jsdom
import { expect, test } from 'vitest';
import { axisOf } from './axis';

function axisFor(steps) {
  const checkpoints = steps.map((step, at) => ({ id: `${at}`, label: `file${at}`, step }));
  const axis = axisOf({ runs: [{ checkpoints }], recordedDeltas: [] });
  return { ...axis, places: checkpoints.map(axis.placeOf) };
}

test('a repeated step keeps the axis, and a file without a step follows under its name', () => {
  const { places, stepText } = axisFor([10, 20, 50, 50, null]);
  expect(places).toEqual([10, 20, 50, 50, 64]);
  expect([50, 64].map(stepText)).toEqual(['50', 'file4']);
});

test('steps that all repeat give no axis', () => {
  expect(axisFor([1, 1, 2, 2, 3, 3]).places).toEqual([0, 1, 2, 3, 4, 5]);
});
