import { expect, test } from 'vitest';
import { scanCase } from '../../../../test/support/session';
import { restoreChain, versionsOf } from './versions';

function chainTo(catalog, id: string) {
  const versions = versionsOf(catalog);
  const chain = restoreChain(versions, versions.get(id));
  return [chain.end, ...chain.versions.map((version) => version.id)];
}

test('a version is restored from the last full one', async () => {
  const { catalog } = await scanCase('rust-delta-manager');
  expect(chainTo(catalog, '4')).toEqual(['whole', '1', '2', '3', '4']);
  expect(chainTo(catalog, '6')).toEqual(['whole', '6']);
});

test('the chain breaks at an evicted version', async () => {
  const { catalog } = await scanCase('rust-delta-manager');
  const runs = catalog.runs.map((run) => ({
    ...run,
    checkpoints: run.checkpoints.filter(({ step }) => step !== 2),
  }));
  expect(chainTo({ ...catalog, runs }, '4')).toEqual(['evicted', '2', '3', '4']);
});

test('versions past 2^53 stay apart', async () => {
  const { catalog } = await scanCase('rust-delta-big-u64');
  expect(chainTo(catalog, '1152921504606846978')).toEqual([
    'whole',
    '1152921504606846977',
    '1152921504606846978',
  ]);
});

test('deltas that lead in a circle end', () => {
  const delta = (fromVersion, toVersion) => ({
    fromVersion,
    toVersion,
    changedTensors: [],
    deltaBytes: 0,
  });
  expect(chainTo({ runs: [], recordedDeltas: [delta(1, 2), delta(2, 1)] }, '2')[0]).toBe(
    'circular',
  );
});
