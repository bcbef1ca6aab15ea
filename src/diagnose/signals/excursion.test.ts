import { randomLcg, randomLogNormal, range } from 'd3';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { excursionOf } from './excursion';

const RUNS = { seed: 14, numRuns: 150 };

/** A loss that falls from about 3 to `floor`, with the multiplicative noise of batches. */
const curves = fc
  .record({
    seed: fc.nat(),
    length: fc.integer({ min: 40, max: 6000 }),
    floor: fc.double({ min: 0.01, max: 1, noNaN: true }),
    noise: fc.double({ min: 0, max: 0.25, noNaN: true }),
  })
  .map(({ seed, length, floor, noise }) => {
    const factor = randomLogNormal.source(randomLcg(seed))(0, noise);
    return range(length).map(
      (at) => (floor + (3 - floor) * Math.exp((-12 * at) / length)) * factor(),
    );
  });
const shares = fc.double({ min: 0.4, max: 0.75, noNaN: true });

test('a falling loss is on course, also below zero', () => {
  fc.assert(
    fc.property(curves, fc.constantFrom(0, -2, -50), (values, shift) => {
      expect(excursionOf(values.map((value) => value + shift))).toBeUndefined();
    }),
    RUNS,
  );
});

test('a spike that is got over is no excursion', () => {
  fc.assert(
    fc.property(curves, shares, (values, share) => {
      const from = Math.floor(share * values.length);
      const spiked = values.map((value, at) =>
        at >= from && at < from + values.length / 10 ? 30 : value,
      );
      expect(excursionOf(spiked)).toBeUndefined();
    }),
    RUNS,
  );
});

test('a lasting rise is placed where it began, and not at a spike before it', () => {
  fc.assert(
    fc.property(curves, shares, (values, share) => {
      const [spike, from] = [Math.floor(values.length / 4), Math.floor(share * values.length)];
      const ruined = values.map((value, at) => (at >= from || at === spike ? 5 + value : value));
      const { last, first } = excursionOf(ruined)!;
      expect(last).toBeLessThan(from + values.length / 1000);
      expect(first).toBeGreaterThan(from - 3 - values.length / 100);
    }),
    RUNS,
  );
});

test('a flat loss that is mostly noise, as that of a diffusion model, is on course', () => {
  const alarms = range(200).filter((seed) => {
    const next = randomLogNormal.source(randomLcg(seed / 200))(-2, 0.6);
    return excursionOf(range(50 + 10 * seed).map(() => next()));
  });
  expect(alarms.length).toBeLessThanOrEqual(2);
});
