import {
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { inputOf } from '../../test/support/fixtures';
import { drifted, runOf, writeFiles } from '../../test/support/runs';
import { localPool, reportOf } from '../../test/support/session';
import { Session } from '../engine/session';
import { Cache } from './cache';
import { filesAt } from './files';
import { runScan } from './scan';

function workbench() {
  const scratch = mkdtempSync(join(tmpdir(), 'ckptscope-'));
  onTestFinished(() => rmSync(scratch, { recursive: true }));
  const folder = join(scratch, 'cache');
  function cached(mostBytes?: number) {
    const session = new Session(localPool());
    const cache = new Cache(folder, session.store, mostBytes);
    session.recall = (catalog) => cache.recall(catalog);
    const jobs = vi.spyOn(session.pool, 'run');
    /** How many tensors were read. */
    const reads = () =>
      jobs.mock.calls
        .flatMap(([name, parts]) => (name === 'scan.batch' ? parts : []))
        .flatMap(({ inputs }) => inputs).length;
    return { session, cache, reads };
  }
  async function scanned(path = join(scratch, 'run'), mostBytes?: number) {
    const { session, cache, reads } = cached(mostBytes);
    await session.open(await filesAt([path]));
    const snapshot = await session.scan();
    await cache.save(snapshot.catalog);
    return { report: reportOf(snapshot), reads: reads() };
  }
  const write = (steps, weightsAt = (step) => ({ w: drifted(step / 100) })) =>
    writeFiles(scratch, runOf(steps, weightsAt));
  const kept = () =>
    readdirSync(folder, { recursive: true })
      .map((name) => join(folder, name))
      .filter((path) => path.endsWith('.bin'));
  return { scratch, folder, cached, scanned, write, kept };
}

test('a run is read once, and a new checkpoint with its neighbour', async () => {
  const { scanned, write, kept } = workbench();
  write([1, 2, 3]);
  const first = await scanned();
  expect(await scanned()).toEqual({ report: first.report, reads: 0 });
  write([4]);
  expect((await scanned()).reads).toBe(2);
  expect(kept().map((path) => statSync(path).mode & 0o077)).toEqual([0, 0, 0, 0]);
});

test('a changed file is not taken for the old one, even with its size and date', async () => {
  const { scratch, scanned, write } = workbench();
  const backdate = () => utimesSync(join(scratch, 'run/step_1.safetensors'), 1000, 1000);
  write([1]);
  backdate();
  await scanned();
  write([1], () => ({ w: drifted(NaN) }));
  backdate();
  expect((await scanned()).report.verdict.severity).toBe('error');
});

test('a damaged entry is measured again, and the cache keeps within its bound', async () => {
  const { scanned, write, kept } = workbench();
  write([1, 2]);
  const first = await scanned();
  for (const path of kept()) writeFileSync(path, readFileSync(path).with(-9, 0x55).with(-20, 0xaa));
  expect(await scanned()).toEqual(first);
  write([3]);
  await scanned(undefined, 1);
  expect(kept()).toEqual([]);
});

test('parts that run at once fill it for the same report, and a missing one is measured', async () => {
  const { folder, cached, scanned } = workbench();
  const run = inputOf('run-spike-then-nan');
  const whole = await scanned(run);
  async function afterParts(indices) {
    rmSync(folder, { recursive: true });
    await Promise.all(
      indices.map(async (index) => {
        const { session, cache, reads } = cached();
        await runScan(session, await filesAt([run]), cache, [index, 3]);
        expect(reads()).toBeLessThan(whole.reads);
      }),
    );
    return scanned(run);
  }
  const [all, some] = [await afterParts([0, 1, 2]), await afterParts([0, 2])];
  expect([all.report, some.report]).toEqual([whole.report, whole.report]);
  expect(all.reads).toBeLessThan(some.reads);
});
