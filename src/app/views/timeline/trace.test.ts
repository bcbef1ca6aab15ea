import fc from 'fast-check';
import { expect, test } from 'vitest';
import { bestOf } from './best';
import { smoothed, thinned } from './trace';

const samplesOf = (values) => ({
  steps: Float64Array.from(values.keys()),
  values: Float64Array.from(values),
});

test('a spike of one step, up or down, and a NaN survive any zoom and any width', () => {
  const step = fc.nat(9_990);
  fc.assert(
    fc.property(step, fc.nat(10_000), fc.nat(10_000), fc.nat(300), (at, before, after, width) => {
      const samples = samplesOf(Array.from({ length: 10_000 }, (_, it) => Math.sin(it)));
      samples.values.set([50, -50, NaN], at);
      const points = thinned(samples, [at - before, at + 2 + after], width + 1);
      expect(points).toContainEqual([at, 50]);
      expect(points).toContainEqual([at + 1, -50]);
      expect(points).toContainEqual([at + 2, NaN]);
      expect(points.length).toBeLessThanOrEqual(5 * (width + 1) + 2);
    }),
    { seed: 1, numRuns: 40 },
  );
});

test('smoothing starts at the first value, and a NaN stays one without spoiling the rest', () => {
  expect([...smoothed(samplesOf([4, 1, NaN, 2]), 0.5).values]).toEqual([4, 2, NaN, 2]);
});

test("the best checkpoint is the Trainer's, else by evaluation, else by a loss that is not 0", () => {
  const checkpoints = [3, 2, 1, 0].map((loss, at) => ({ step: 10 * at, loss, details: new Map() }));
  const evaluation = { kind: 'eval-loss', unit: 'step', steps: [9, 19, 29], values: [1, 2, 3] };
  expect(bestOf({ checkpoints }, []).checkpoint.step).toBe(20);
  expect(bestOf({ checkpoints }, [evaluation]).checkpoint.step).toBe(10);
  const state = new Map([['best_model_checkpoint', 'out/checkpoint-30']]);
  checkpoints[3].details.set('trainer_state.json', state);
  expect(bestOf({ checkpoints }, [evaluation]).checkpoint.step).toBe(30);
});
