// What `watch` adds to a training step of a small transformer on the CPU, with its defaults.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { hasModules, python } from '../test/python/python';
import { seconds, type Benchmark } from './harness';

const benchmark: Benchmark = async function* () {
  if (!hasModules("the flight recorder's benchmark", 'torch', 'msgpack')) return;
  const out = mkdtempSync(join(tmpdir(), 'ckptscope-flight-'));
  const { status, stdout, stderr } = python('bench/flight_recorder.py', out);
  // A watcher that has given up costs nothing.
  if (status !== 0 || stderr.includes('ckptscope')) throw new Error(stderr);
  const samples = readFileSync(join(out, 'ckptscope/layers.jsonl'), 'utf8').trim().split('\n');
  rmSync(out, { recursive: true });
  const { plain, watched } = JSON.parse(stdout) as Record<'plain' | 'watched', number>;
  yield {
    name: 'cost of the flight recorder',
    detail: `${seconds(watched * 1000)} against ${seconds(plain * 1000)} a step, ${samples.length} steps logged by layer`,
    value: 100 * (watched / plain - 1),
    unit: '%',
    atMost: 3,
  };
};

export default benchmark;
