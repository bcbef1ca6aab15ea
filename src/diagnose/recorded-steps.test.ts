import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { inputOf } from '../../test/support/fixtures';
import { reportOf, scanInputs } from '../../test/support/session';
import { readPathsWith } from '../bytes/sources';
import { filesAt } from '../cli/files';
import { pathSource } from '../cli/path-source';

const root = mkdtempSync(join(tmpdir(), 'ckptscope-flight-'));
afterAll(() => rmSync(root, { recursive: true }));
readPathsWith(pathSource);

/** The kept run of the flight recorder, less some of its files. */
async function reportWithout(lacking: RegExp, change = (_run: string) => {}) {
  const run = join(mkdtempSync(join(root, 'case-')), 'run');
  const filter = (path) => !lacking.test(path);
  cpSync(join(inputOf('flight-recorder-v1'), 'run'), run, { recursive: true, filter });
  change(run);
  const report = reportOf(await scanInputs(await filesAt([run])));
  const { severity, lines, lastGood } = report.verdict;
  return { ...report, severity, lines, lastGood: report.checkpoints[lastGood]?.step };
}

const NAMING = 'At step 27 the loss was NaN. NaN begins at sqrt.';

test('the recording names the operation, and is compared with no checkpoint', async () => {
  const { severity, lines, lastGood, deltas, series } = await reportWithout(/^$/);
  expect([severity, lines[0], lastGood]).toEqual(['error', NAMING, 20]);
  expect(deltas.map(({ added, removed }) => [...added, ...removed])).toEqual([[], []]);
  expect(series.find(({ name }) => name === 'layers/grad_norm/2').steps).toEqual([
    1, 4, 8, 12, 16, 20, 24, 28,
  ]);
});

test('a run that died before its next save goes back to its last', async () => {
  const { severity, lines, lastGood } = await reportWithout(/step_30/);
  expect([severity, lines[0], lastGood]).toEqual(['error', NAMING, 20]);
});

test('a run without a checkpoint keeps its recordings and its log', async () => {
  const { severity, lines, series } = await reportWithout(/\.pt$/);
  expect([severity, lines[0]]).toEqual(['error', NAMING]);
  expect(series.length).toBeGreaterThan(0);
});

test('a spike that the run got over is a note, which tells the batch from the weights', async () => {
  const { severity, lines } = await reportWithout(/step_(27|30)/);
  expect(severity).toBe('note');
  expect(lines[0]).toMatch(/^At step 15 the loss spiked .* this batch did it/);
});
