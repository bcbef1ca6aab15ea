import fc from 'fast-check';
import { expect, test } from 'vitest';
import { referenceStatistics } from '../../../test/support/random-tensors';
import { tensorOf } from '../../../test/support/tensors';
import { triage } from './triage';

/** Runs the triage over tracks that are NaN from these checkpoints on, and gives what it measured. */
function triageOf(length, onsets) {
  const chains = onsets.map((onset, track) =>
    Array.from({ length }, (_, at) => ({
      ...tensorOf('f32', [track + 1], { kind: 'absent', reason: '' }),
      at,
      value: at >= onset ? NaN : 1,
    })),
  );
  const checkpoints = chains[0].map((_, at) => ({ tensors: chains.map((chain) => chain[at]) }));
  const known = { statistics: new Map(), deltas: new Map(), failures: new Map() };
  for (const tensors of triage({ checkpoints }, chains, known)) {
    for (const { id, value } of tensors) known.statistics.set(id, referenceStatistics([value]));
  }
  return chains.flat().filter(({ id }) => known.statistics.has(id));
}

test('a healthy run costs its newest checkpoint', () => {
  expect(triageOf(50, [99, 99]).map(({ at }) => at)).toEqual([49, 49]);
});

test('it measures every tensor that is NaN first, there and just before', () => {
  const onsets = fc.array(fc.integer({ min: 1, max: 39 }), { minLength: 1, maxLength: 60 });
  fc.assert(
    fc.property(onsets, (starts) => {
      const first = Math.min(...starts);
      const earliest = starts.filter((start) => start === first).length;
      const measured = triageOf(40, starts);
      const spoiled = measured.filter(({ at, value }) => at === first && Number.isNaN(value));
      expect(spoiled).toHaveLength(earliest);
      expect(measured.filter(({ at }) => at === first - 1).length).toBeGreaterThanOrEqual(earliest);
    }),
    { seed: 2 },
  );
});

test('a long run that went all NaN at once costs about three checkpoints', () => {
  const measured = triageOf(
    200,
    Array.from({ length: 100 }, () => 77),
  );
  const values = measured.reduce((sum, { shape }) => sum + shape[0], 0);
  expect(values / 5050).toBeLessThan(3.3);
});
