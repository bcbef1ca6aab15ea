import {
  cpSync,
  mkdirSync,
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
import { MiB, transformer, writeWeights } from '../../bench/weights';
import { expectReport } from '../../test/support/expected';
import { inputOf, ROOT } from '../../test/support/fixtures';
import { drifted, runOf, writeFiles } from '../../test/support/runs';
import { localPool, reportOf, scanInputs } from '../../test/support/session';
import { Cache } from '../engine/cache/cache';
import { CACHE_FORMAT } from '../engine/cache/shelf';
import { Session } from '../engine/session';
import { MeasurementStore } from '../model/measurement-store';
import { cacheOnDisk, diskShelf } from './cache';
import { filesAt } from './files';
import { overflowFiles } from './overflow-file';
import { runScan } from './scan';

// Each release has folders of its own, and the kept ones are to outlast a release.
vi.mock('../../package.json', () => ({ version: 'any' }));

function workbench() {
  const scratch = mkdtempSync(join(tmpdir(), 'ckptscope-'));
  onTestFinished(() => rmSync(scratch, { recursive: true }));
  const folder = join(scratch, 'cache');
  function cached(mostBytes?: number) {
    const session = new Session(localPool(), new MeasurementStore({}, overflowFiles(0)));
    const cache = cacheOnDisk(session, folder, mostBytes);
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
    await cache.save(snapshot);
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
  expect(kept()).toHaveLength(3);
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

// If this fails because the measurements changed, give `CACHE_FORMAT` a new number, and write its
// fixture by running this test with WRITE_FIXTURE=1.
test('the kept fixture of this version is recalled whole, and holds what is measured today', async () => {
  const { folder, cached } = workbench();
  const fixture = join(ROOT, 'test/fixtures/cache', CACHE_FORMAT);
  const files = (await filesAt([inputOf('run-spike-then-nan')])).map((file) => ({
    ...file,
    origin: { ...file.origin, id: file.path },
  }));
  if (!process.env.WRITE_FIXTURE) cpSync(fixture, join(folder, CACHE_FORMAT), { recursive: true });
  const { session, cache, reads } = cached();
  await session.open(files);
  const recalled = await session.scan();
  if (process.env.WRITE_FIXTURE) {
    await cache.save(recalled);
    rmSync(fixture, { recursive: true, force: true });
    return cpSync(join(folder, CACHE_FORMAT), fixture, { recursive: true });
  }
  expect(reads()).toBe(0);
  const fresh = await scanInputs(files);
  expectReport(reportOf(recalled), reportOf(fresh));
  const fieldsOf = ({ measurements: { statistics, deltas } }) =>
    new Set(
      [statistics, deltas]
        .flatMap((table) => [...table.keys()].flatMap((key) => Object.entries(table.get(key))))
        .flatMap(([name, value]) => (value === undefined ? [] : name)),
    );
  expect(fieldsOf(recalled)).toEqual(fieldsOf(fresh));
});

test('reading again confirms what was recalled, however the scan was divided', async () => {
  const { folder, scanned, scratch } = workbench();
  const run = join(scratch, 'run');
  mkdirSync(run);
  for (const step of [1, 2, 3]) {
    writeWeights(join(run, `${step}.safetensors`), transformer(12 * MiB, 'F32', 256), 'F32', step);
    await scanned();
  }
  const session = new Session(localPool());
  const shelf = diskShelf(join(folder, CACHE_FORMAT));
  session.cache = new Cache(shelf, session.store, { confirms: true });
  await session.open(await filesAt([run]));
  const recalled = await session.scan();
  expect(recalled.recalled).toBe('trusted');
  const jobs = vi.spyOn(session.pool, 'run');
  const read = await session.readAgain();
  expect([jobs.mock.calls.length > 0, read.complete, read.recalled]).toEqual([
    true,
    true,
    undefined,
  ]);
  // Files that differ from what was recalled would have been opened anew.
  expect(read.inputs).toBe(recalled.inputs);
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
