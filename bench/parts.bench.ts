// What 50 checkpoints of a 70B model would cost on 1 and on 64 nodes like this one: an estimate from
// three measurements. The rate is the command's on 4 GiB of bf16 with deltas, from the page cache and
// without its start. The listing, which every part repeats, and the largest part's bytes are those of
// the real 7 TB, as sparse files with the tensors of a Llama of 70B.
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { max, range, sum } from 'd3';
import { partOf } from '../src/measure/scan/parts';
import { byteSizeOf, countOf, type Tensor } from '../src/model/tensor';
import { formatBytes } from '../src/model/wording';
import { runCommand } from '../test/support/command';
import { writeSparse } from '../test/support/writers';
import { medianOf, seconds, type Benchmark } from './harness';
import { GiB, MiB, runFolder, transformer } from './weights';

const [CHECKPOINTS, NODES] = [50, 64];
const [WIDTH, INNER, KEYS, VOCABULARY] = [8192, 28_672, 1024, 128_256];

const LAYER = {
  'self_attn.q_proj': [WIDTH, WIDTH],
  'self_attn.k_proj': [KEYS, WIDTH],
  'self_attn.v_proj': [KEYS, WIDTH],
  'self_attn.o_proj': [WIDTH, WIDTH],
  'mlp.gate_proj': [INNER, WIDTH],
  'mlp.up_proj': [INNER, WIDTH],
  'mlp.down_proj': [WIDTH, INNER],
  input_layernorm: [WIDTH],
  post_attention_layernorm: [WIDTH],
};
const SHAPES: [string, number[]][] = [
  ['model.embed_tokens', [VOCABULARY, WIDTH]],
  ...range(80).flatMap((layer) =>
    Object.entries(LAYER).map(([name, shape]): [string, number[]] => [
      `model.layers.${layer}.${name}`,
      shape,
    ]),
  ),
  ['model.norm', [WIDTH]],
  ['lm_head', [VOCABULARY, WIDTH]],
];

function writeHollow(path: string) {
  let end = 0;
  const entries = SHAPES.map(([name, shape]) => [
    `${name}.weight`,
    { dtype: 'BF16', shape, data_offsets: [end, (end += 2 * countOf(shape))] },
  ]);
  const header = Buffer.from(JSON.stringify(Object.fromEntries(entries)));
  writeSparse(path, [Buffer.from(BigUint64Array.of(BigInt(header.length)).buffer), header, end]);
}

const benchmark: Benchmark = async function* () {
  const scratch = mkdtempSync(join(tmpdir(), 'ckptscope-parts-'));
  const timeOf = (run: string, part: string) =>
    medianOf(3, async () => {
      const cache = mkdtempSync(join(scratch, 'cache-'));
      const startedMs = performance.now();
      const { code, stderr } = await runCommand('scan', run, '--part', part, '--cache', cache);
      if (code !== 0) throw new Error(stderr);
      return performance.now() - startedMs;
    });
  // A part of so many holds the middle of no tensor.
  const NO_BYTES = '0/1000000';
  try {
    const run = await runFolder(
      'run-8x512MiB-BF16',
      8,
      () => transformer(512 * MiB, 'BF16'),
      'BF16',
    );
    const scanMs = (await timeOf(run, '0/1')) - (await timeOf(run, NO_BYTES));
    const bytesPerMs = (4 * GiB) / scanMs;
    yield {
      name: 'the command scans bf16 with deltas',
      detail: `4 GiB in ${seconds(scanMs)}`,
      value: bytesPerMs / 1e6,
      unit: 'GB/s',
    };

    const large = join(scratch, 'run');
    mkdirSync(large);
    for (const step of range(CHECKPOINTS)) writeHollow(join(large, `step_${step}.safetensors`));
    const listingMs = await timeOf(large, NO_BYTES);
    const chains = SHAPES.map(([, shape]) =>
      range(CHECKPOINTS).map(() => ({ dtype: 'bf16', shape }) as unknown as Tensor),
    );
    for (const nodes of [1, NODES]) {
      const bytes = max(range(nodes), (part) =>
        sum(partOf(chains, part, nodes).flat(), byteSizeOf),
      )!;
      yield {
        name: `${CHECKPOINTS} checkpoints of a 70B model on ${nodes}, estimated`,
        detail: `${seconds(listingMs)} of listing, and ${formatBytes(bytes)} in the largest part`,
        value: (listingMs + bytes / bytesPerMs) / 60_000,
        unit: 'minutes',
      };
    }
  } finally {
    rmSync(scratch, { recursive: true });
  }
};

export default benchmark;
