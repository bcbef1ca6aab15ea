// The spectral norms of four 4096 × 4096 matrices: what `--spectra` adds to a report, against
// `torch.svd_lowrank` with as few rounds as make it as accurate. Both use all cores.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runCommand } from '../test/support/command';
import { generated, medianOf, seconds, type Result } from './harness';

/** PyTorch is not asked to match more digits than float32 sums keep. */
const LEAST_ERROR = 1e-5;

const python = (...args: string[]) =>
  execFileSync(
    process.env.PYTHON ?? 'python3',
    [join(import.meta.dirname, 'svd_lowrank.py'), ...args],
    { encoding: 'utf8' },
  );

export default async function* (): AsyncIterable<Result> {
  for (const kind of ['random', 'trained']) {
    const folder = await generated(`spectra-${kind}`, (path) => python('write', path, kind));
    let report = '';
    const timeReport = (...flags: string[]) =>
      medianOf(3, async () => {
        const start = performance.now();
        report = (await runCommand('report', ...flags, join(folder, 'model.pt'))).stdout;
        return performance.now() - start;
      });
    const plain = await timeReport();
    const own = (await timeReport('--spectra')) - plain;
    const exact = Number(readFileSync(join(folder, 'exact'), 'utf8'));
    const error = Math.abs(1 - JSON.parse(report).checkpoints[0].tensors[0].spectralNorm / exact);
    yield {
      name: `the error of a ${kind} matrix's spectral norm`,
      detail: 'against all its eigenvalues',
      value: 100 * error,
      unit: '%',
      atMost: 0.5,
    };
    const torch = JSON.parse(python('time', folder, String(Math.max(error, LEAST_ERROR))));
    yield {
      name: `the spectral norms of ${kind} matrices`,
      detail: `${seconds(own)} against ${seconds(1000 * torch.seconds)} with q=${torch.q}, niter=${torch.niter}`,
      value: own / (1000 * torch.seconds),
      unit: 'times torch.svd_lowrank',
      atMost: 1,
    };
  }
}
