// `ckptscope report` as a whole process, with its files in the page cache: its start, 8 GiB against
// PyTorch on a memory map of the same file, q4_k against bf16, and a tar.gz against `gzip -dc`.
import { spawnSync } from 'node:child_process';
import { basename, dirname, join } from 'node:path';
import { hasModules, python } from '../test/python/python';
import { COMMAND } from '../test/support/fixtures';
import { generated, medianOf, seconds, type Benchmark, type Result } from './harness';
import { matricesOf, q4kFile } from './quantised-files';
import { GiB, MiB, modelFile, writeWeights } from './weights';

const BYTES = Number(process.env.BENCH_GIB ?? 8) * GiB;

function run(program: string, ...args: string[]) {
  const started = performance.now();
  const { status, stderr } = spawnSync(program, args, { stdio: ['ignore', 'ignore', 'pipe'] });
  if (status !== 0) throw new Error(`${program} failed: ${stderr.toString()}`);
  return performance.now() - started;
}

const timeOf = (program: string, ...args: string[]) =>
  medianOf(3, async () => run(program, ...args));
const reportTime = (path: string) => timeOf(process.execPath, COMMAND, 'report', path);

const ratio = (
  name: string,
  time: number,
  baseline: number,
  unit: string,
  atMost?: number,
): Result => ({
  name,
  detail: `${seconds(time)} against ${seconds(baseline)}`,
  value: time / baseline,
  unit,
  atMost,
});

const benchmark: Benchmark = async function* () {
  const start = await reportTime(await modelFile(MiB));
  yield ratio('report on 1 MiB', start, await timeOf(process.execPath, '-e', ''), 'starts of Node');

  for (const dtype of hasModules('The comparison with PyTorch', 'torch')
    ? (['F32', 'BF16'] as const)
    : []) {
    const file = await modelFile(BYTES, dtype);
    const script = join(import.meta.dirname, 'mapped_scan.py');
    const mapped = await medianOf(3, async () => 1000 * Number(python(script, file).stdout));
    const name = `report on ${BYTES / GiB} GiB of ${dtype.toLowerCase()}`;
    yield ratio(name, await reportTime(file), mapped, 'times PyTorch', 1);
  }

  const bytes = BYTES / 4;
  const original = await generated(`matrices-${bytes / MiB}MiB-BF16.safetensors`, (path) =>
    writeWeights(path, matricesOf(bytes), 'BF16'),
  );
  yield ratio(
    'report on q4_k',
    await reportTime(await q4kFile(bytes)),
    await reportTime(original),
    'times its bf16 original',
    1,
  );

  const model = await modelFile(BYTES / 32);
  const archive = await generated(`${basename(model)}.tar.gz`, (path) =>
    run('tar', '-czf', path, '-C', dirname(model), basename(model)),
  );
  yield ratio(
    'report on a tar.gz',
    await reportTime(archive),
    await timeOf('gzip', '-dc', archive),
    'times gzip -dc',
    2,
  );
};

export default benchmark;
