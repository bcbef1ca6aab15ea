// `report` with a cache that holds the whole run, against listing the run alone, and with one
// checkpoint more against a scan of that checkpoint and its neighbour. Times are the command's, from
// start to end, the median of three. Listing is timed as a part of a scan that has no bytes to read.
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { naturalOrder } from '../src/model/wording';
import { runCommand } from '../test/support/command';
import { medianOf, seconds, type Benchmark } from './harness';
import { MiB, runFolder, transformer } from './weights';

async function timeOf(...args: string[]) {
  const startedMs = performance.now();
  const { code, stderr } = await runCommand(...args);
  if (code !== 0) throw new Error(stderr);
  return performance.now() - startedMs;
}

const benchmark: Benchmark = async function* () {
  const run = await runFolder('run-8x512MiB-F32', 8, () => transformer(512 * MiB));
  const files = readdirSync(run)
    .sort(naturalOrder)
    .map((name) => join(run, name));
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
    yield {
      name: 'reopening a scanned run of 4 GiB, against listing it',
      detail: `${seconds(again)} against ${seconds(listing)}`,
      value: again / listing,
      unit: '×',
      atMost: 2,
    };
    yield {
      name: 'one more checkpoint, against scanning it and its neighbour',
      detail: `${seconds(arrival)} against ${seconds(pair)}`,
      value: arrival / pair,
      unit: '×',
      atMost: 1.5,
    };
  } finally {
    rmSync(cache, { recursive: true, force: true });
  }
};

export default benchmark;
