import { deviation, mean } from 'd3';
import { expect, test } from 'vitest';
import { inputFile, scanInputs } from '../../../../test/support/session';
import { pooled } from './pooled';

test("a module's statistic is that of all its finite values together", async () => {
  const groups = { a: [1.5, -7, 0, NaN], b: [100, 102.5] };
  const { catalog, measurements } = await scanInputs([
    inputFile('x.json', `{"a": [1.5, -7, 0, NaN], "b": [100, 102.5]}`),
  ]);
  const of = (statistic) => pooled(statistic, catalog.runs[0].checkpoints[0].tensors, measurements);
  const finite = Object.values(groups).flat().filter(Number.isFinite);
  expect(of('std')).toBeCloseTo(deviation(finite) * Math.sqrt(4 / 5), 9);
  expect(of('rms')).toBeCloseTo(Math.sqrt(mean(finite, (value) => value ** 2)), 9);
  expect([of('largest'), of('zeros')]).toEqual([102.5, 0.2]);
});
