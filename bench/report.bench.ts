// The report of a run with very many tensors, as a mixture of experts has: 5 checkpoints of 90,000 small
// ones, and ten times as many. It is read through a pipe and counted. The memory is the process's peak.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { range } from 'd3';
import { formatBytes } from '../src/model/wording';
import { COMMAND } from '../test/support/fixtures';
import { seconds, type Result } from './harness';
import { GiB, runFolder } from './weights';

const TELL_PEAK = `import { isMainThread } from 'node:worker_threads';
if (isMainThread) process.on('exit', () => console.error('peak', process.resourceUsage().maxRSS));`;

const LAYER = [
  'input_layernorm',
  'post_attention_layernorm',
  'mlp.gate',
  ...['q_proj', 'k_proj', 'v_proj', 'o_proj', 'q_norm', 'k_norm'].map((it) => `self_attn.${it}`),
  ...range(497).flatMap((expert) =>
    ['gate', 'up', 'down'].map((it) => `mlp.experts.${expert}.${it}_proj`),
  ),
];

/** Named as a Qwen3 mixture is, so that its architecture is worked out too. */
const EXPERTS = [
  'model.embed_tokens',
  ...range(60).flatMap((layer) => LAYER.map((module) => `model.layers.${layer}.${module}`)),
  'model.norm',
].map((module) => ({ name: `${module}.weight`, shape: module.endsWith('norm') ? [64] : [8, 8] }));

async function reportOn(checkpoints: number) {
  const run = await runFolder(`mixture-run-${checkpoints}`, checkpoints, () => EXPERTS);
  const startedMs = performance.now();
  const hook = `data:text/javascript,${encodeURIComponent(TELL_PEAK)}`;
  const child = spawn(process.execPath, ['--import', hook, COMMAND, 'report', run]);
  let bytes = 0;
  child.stdout.on('data', (chunk: Buffer) => (bytes += chunk.length));
  const [[code], stderr] = await Promise.all([once(child, 'close'), text(child.stderr)]);
  const peak = code === 0 ? 1024 * Number(/peak (\d+)/.exec(stderr)?.[1]) : Infinity;
  return { milliseconds: performance.now() - startedMs, bytes, peak };
}

export default async function* (): AsyncIterable<Result> {
  const times = [];
  for (const checkpoints of [5, 50]) {
    const { milliseconds, bytes, peak } = await reportOn(checkpoints);
    times.push(milliseconds);
    yield {
      name: `memory for the report of ${checkpoints} checkpoints of 90,000 tensors`,
      detail: `${formatBytes(bytes)} written in ${seconds(milliseconds)}`,
      value: peak / GiB,
      unit: 'GiB',
      atMost: 2,
    };
    // Where the smaller run misses, the larger would only exhaust the machine.
    if (peak > 2 * GiB && checkpoints === 5) return;
  }
  yield {
    name: 'ten times the checkpoints',
    detail: times.map(seconds).reverse().join(' against '),
    value: times[1]! / times[0]!,
    unit: 'times the time',
    atMost: 12,
  };
}
