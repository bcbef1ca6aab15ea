// Reopening a run of 4 GiB that the cache holds, against listing it, and with one checkpoint more
// against a scan of that checkpoint and its neighbour. Short times are medians of three.
// The command's are from start to end, and its listing is a part of a scan that has no bytes to read.
// The page's are from the drop to a mark, after a reload. A dropped run's verdict is timed as it is
// recalled: the page then reads the run once more to confirm it, which is given beside that.
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Page } from '@playwright/test';
import sirv from 'sirv';
import { drop } from '../e2e/support/page';
import { naturalOrder } from '../src/model/wording';
import { runCommand } from '../test/support/command';
import { startHost } from '../test/support/host';
import { medianOf, seconds, timeToMark, withPage, type Benchmark, type Result } from './harness';
import { MiB, runFolder, transformer } from './weights';

const ratio = (name: string, time: number, against: number, atMost?: number): Result => ({
  name,
  detail: `${seconds(time)} against ${seconds(against)}`,
  value: time / against,
  unit: '×',
  atMost,
});

async function timeOf(...args: string[]) {
  const startedMs = performance.now();
  const { code, stderr } = await runCommand(...args);
  if (code !== 0) throw new Error(stderr);
  return performance.now() - startedMs;
}

async function* inCommand(run: string, files: string[]) {
  const cache = mkdtempSync(join(tmpdir(), 'ckptscope-cache-'));
  const report = (paths: string[]) => timeOf('report', '--text', '--cache', cache, ...paths);
  try {
    const arrival = await medianOf(3, async () => {
      rmSync(cache, { recursive: true });
      await report(files.slice(0, -1));
      return report(files);
    });
    const pair = await medianOf(3, () => timeOf('report', '--text', ...files.slice(-2)));
    const again = await medianOf(3, () => report(files));
    const listing = await medianOf(3, () =>
      timeOf('scan', run, '--cache', cache, '--part', '999999/1000000'),
    );
    yield ratio('the command reopens it, against listing it', again, listing, 2);
    yield ratio('one more checkpoint, against it and its neighbour', arrival, pair, 1.5);
  } finally {
    rmSync(cache, { recursive: true, force: true });
  }
}

/** Gives the time to a mark. `open` is called on a page that was just loaded. */
async function opening(page: Page, url: string, open: () => Promise<unknown>, mark: string) {
  // The cache is written once the page rests.
  await page.waitForTimeout(500);
  await page.goto(url, { waitUntil: 'networkidle' });
  await open();
  return timeToMark(page, mark);
}

async function* dropped(url: string, files: string[]) {
  const results = await withPage(url, async (page) => {
    const time = (paths: string[], mark: string) =>
      opening(page, url, () => drop(page, paths), mark);
    await time(files.slice(0, -1), 'scanned');
    const arrival = await time(files, 'recalled');
    const confirmed = await time(files, 'scanned');
    const recalled = await medianOf(3, () => time(files, 'recalled'));
    return { arrival, confirmed, recalled };
  });
  const fresh = (paths: string[], mark: string) =>
    withPage(url, (page) => opening(page, url, () => drop(page, paths), mark));
  const listing = await medianOf(3, () => fresh(files, 'listed'));
  const [pair, scan] = [await fresh(files.slice(-2), 'scanned'), await fresh(files, 'scanned')];
  yield ratio('the page recalls it when dropped, against listing it', results.recalled, listing, 2);
  yield ratio('one more checkpoint, against it and its neighbour', results.arrival, pair, 1.5);
  yield ratio('confirming a dropped run, against its first scan', results.confirmed, scan);
}

async function* remote(url: string, run: string, names: string[]) {
  const serve = sirv(run, { etag: true });
  const host = await startHost((request, response) => {
    response.setHeader('Access-Control-Allow-Origin', '*');
    response.setHeader('Access-Control-Expose-Headers', 'Content-Range, ETag');
    serve(request, response);
  });
  const link = `${url}?${new URLSearchParams(names.map((name) => ['url', `${host.url}/${name}`]))}`;
  try {
    yield await withPage(url, async (page) => {
      const time = (mark: string) => opening(page, url, () => page.goto(link), mark);
      const listing = await medianOf(3, () => time('listed'));
      await page.getByRole('button', { name: /Fetch and scan/ }).click();
      await timeToMark(page, 'scanned');
      const again = await medianOf(3, () => time('scanned'));
      return ratio('the page reopens it from a host, against listing it', again, listing, 2);
    });
  } finally {
    host.close();
  }
}

const benchmark: Benchmark = async function* (url) {
  const run = await runFolder('run-8x512MiB-F32', 8, () => transformer(512 * MiB));
  const names = readdirSync(run).sort(naturalOrder);
  const files = names.map((name) => join(run, name));
  yield* inCommand(run, files);
  yield* dropped(url, files);
  yield* remote(url, run, names);
};

export default benchmark;
