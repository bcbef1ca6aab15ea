import { expect, test, vi } from 'vitest';
import { inputsOf } from '../../test/support/catalog';
import { drifted, runOf } from '../../test/support/runs';
import { localPool } from '../../test/support/session';
import { Session } from '../engine/session';
import { historyOf } from './history';
import { Totals } from './totals';
import { tracksOf } from './tracks';

test('a history that grew by arrivals and deletions equals one made at once, and lays out only what is new', async () => {
  const weightsAt = (step) => ({
    still: [1, 2],
    moving: drifted(step / 100 + (step > 7 ? 5 : 0)),
    spoiled: [step > 8 ? NaN : step],
  });
  const session = new Session(localPool());
  await session.open(inputsOf(runOf([1, 2], weightsAt)));
  await session.scan();
  const listings = vi.spyOn(Totals.prototype, 'takeListing');
  for (let step = 3; step <= 10; step++) {
    const arrivals = inputsOf(runOf([step], weightsAt));
    const deleted = [`run/step_${step - 2}.safetensors`];
    await session.update({ arrivals, deleted, young: [], renamed: [] });
    await session.scan();
  }
  expect(listings).toHaveBeenCalledTimes(8 * 3);

  const { snapshot } = session;
  const [run] = snapshot.catalog.runs;
  const grown = historyOf(snapshot, run);
  const whole = historyOf({ ...snapshot, tracks: new Map([[run, tracksOf(run, [])]]) }, run);
  expect(run.checkpoints.filter(({ gone }) => gone)).toHaveLength(8);
  expect(grown.tracks.flatMap(({ jumps }) => jumps)).not.toEqual([]);
  expect(grown.tracks).toEqual(whole.tracks);
  const rounded = (totals) => JSON.stringify(totals, (_, it) => it?.toPrecision?.(12) ?? it);
  expect(rounded(grown.totals)).toEqual(rounded(whole.totals));
});
