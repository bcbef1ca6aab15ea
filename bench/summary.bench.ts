// The size of a summary beside that of its run: four bf16 checkpoints of a transformer, of 100 MiB
// each and of ten times that, in which every value changes at every step. The time is that of `ckptscope export` beside that of
// `ckptscope report`, which only scans, on the same files in the page cache.
import { mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { formatBytes } from '../src/model/wording';
import { runCommand } from '../test/support/command';
import { seconds, type Result } from './harness';
import { MiB, runFolder, transformer } from './weights';

async function timed(...args: string[]) {
  const startedMs = performance.now();
  const { code, stderr } = await runCommand(...args);
  if (code !== 0) throw new Error(stderr);
  return performance.now() - startedMs;
}

async function* summaryOf(mebibytes: number): AsyncIterable<Result> {
  const run = await runFolder(
    `summary-run-${mebibytes}`,
    4,
    () => transformer(mebibytes * MiB, 'BF16'),
    'BF16',
  );
  const runBytes = readdirSync(run).reduce((sum, name) => sum + statSync(join(run, name)).size, 0);
  const out = mkdtempSync(join(tmpdir(), 'ckptscope-site-'));
  // The first reading brings the files into the page cache.
  await timed('report', run);
  const exportMs = await timed('export', run, '--out', out);
  const reportMs = await timed('report', run);
  const { size } = statSync(join(out, 'summary.ckptscope'));
  rmSync(out, { recursive: true });
  yield {
    name: 'size of a summary',
    detail: `${formatBytes(size)} for ${formatBytes(runBytes)}`,
    value: (1000 * size) / runBytes,
    unit: 'thousandths of the run',
    // A small run may take 1 MiB.
    atMost: 1.1 * Math.max(1, (1000 * MiB) / runBytes),
  };
  yield {
    name: `making a summary of ${formatBytes(runBytes)}`,
    detail: `${seconds(exportMs)} against ${seconds(reportMs)}`,
    value: exportMs / reportMs,
    unit: 'scans',
    atMost: 3,
  };
}

export default async function* (): AsyncIterable<Result> {
  yield* summaryOf(100);
  yield* summaryOf(1000);
}
