// Conversions by llama.cpp and merges by PEFT, against the models that they were made from.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { filesAt } from '../src/cli/files';
import { runCommand } from './support/command';
import { FIXTURES, inputOf } from './support/fixtures';
import { inputFile, reportOf, scanInputs } from './support/session';
import { safetensorsHeader } from './support/writers';

const at = (name: string) => join(FIXTURES, 'conversions', name);

const reportOn = async (...paths: string[]) => reportOf(await scanInputs(await filesAt(paths)));

const relationsIn = ({ deltas: [{ tensors }] }) =>
  Object.fromEntries(tensors.map(({ name, relation }) => [name, relation]));

const beyondRounding = (report) =>
  Object.entries(relationsIn(report)).filter(([, relation]) => relation !== 'rounding');

test.each([
  ['llama', 'llama.gguf'],
  ['llama', 'llama-q8_0.gguf'],
  ['llama', 'llama-q4_0.gguf'],
  ['mixtral', 'mixtral.gguf'],
  ['gemma2', 'gemma2.gguf'],
  ['gpt2', 'gpt2.gguf'],
  ['gpt_neox', 'gpt_neox.gguf'],
])('%s differs from %s by rounding alone', async (original, converted) => {
  const report = await reportOn(at(original), at(converted));
  expect(report.deltas).toMatchObject([{ added: [], removed: [], reshaped: [], unmeasured: [] }]);
  expect(report.deltas[0].tensors.length).toBeGreaterThan(4);
  expect(beyondRounding(report)).toEqual([]);
});

test('a converter that permutes what it should not is found out', async () => {
  const folder = inputOf('convert-qwen2-f16');
  const report = await reportOn(join(folder, 'base'), join(folder, 'wrong'));
  expect(beyondRounding(report).map(([name]) => name)).toSatisfy((names) =>
    names.every((name) => /attn_[qk]\./.test(name)),
  );
  expect(relationsIn(report)['blk.0.attn_q.weight']).toBe('permuted');
});

test('an overflow in a cast names the limit of the type', async () => {
  const { verdict } = await reportOn(join(inputOf('convert-f16-overflow'), 'large'));
  expect(verdict.lines[0]).toContain('limit of 65,504');
});

test('an adapter beside its base changes the weights that it adapts or saves', async () => {
  const { deltas } = await reportOn(at('llama'), at('saved-modules'));
  expect(deltas[0].changed.toSorted()).toEqual([
    'lm_head.weight',
    'model.layers.0.self_attn.q_proj.weight',
    'model.layers.0.self_attn.v_proj.weight',
  ]);
  expect(deltas[0]).toMatchObject({ added: [], removed: [], unmeasured: [] });
});

test.each([
  ['llama', 'dora'],
  ['gpt2', 'dora-gpt2'],
  ['llama', 'saved-modules'],
  ['llama', 'adalora'],
])('%s with %s is what PEFT merges', async (base, adapter) => {
  const { code, stdout } = await runCommand(
    'diff',
    at(base),
    at(`${adapter}-merged`),
    '--adapter',
    at(adapter),
  );
  expect([code, stdout]).toEqual([0, expect.stringContaining('The merge is right.')]);
});

test('a model without the adapter is no merge, whatever the tolerance', async () => {
  const args = [at('llama'), at('llama'), '--adapter', at('adalora'), '--tolerance', '50%'];
  const { code, stdout } = await runCommand('diff', ...args);
  expect([code, stdout]).toEqual([1, expect.stringContaining('It holds 0 times')]);
});

test('an adapter of another model is refused', async () => {
  const { code, stderr } = await runCommand(
    'diff',
    at('gpt2'),
    at('gpt2'),
    '--adapter',
    at('adalora'),
  );
  expect([code, stderr]).toEqual([2, expect.stringContaining('cannot be merged')]);
});

type Arrays = Record<string, [shape: number[], values: ArrayLike<number>]>;

function fileOf(path: string, arrays: Arrays) {
  const header = safetensorsHeader(Object.entries(arrays).map(([name, [shape]]) => [name, shape]));
  const values = Object.values(arrays).map(([, own]) => Float32Array.from(own));
  return inputFile(path, new Blob([header, ...values]));
}

test('kohya’s factors merge into a convolution, scaled by their alpha', async () => {
  const base = (values) => ({ 'unet.down.0.conv.weight': [[2, 1, 1, 2], values] });
  const files = [
    fileOf('base.safetensors', base([1, 1, 1, 1])),
    fileOf('style.safetensors', {
      'lora_unet_down_0_conv.alpha': [[], [0.5]],
      'lora_unet_down_0_conv.lora_down.weight': [
        [1, 1, 1, 2],
        [2, 4],
      ],
      'lora_unet_down_0_conv.lora_up.weight': [
        [2, 1, 1, 1],
        [1, -2],
      ],
    }),
  ];
  const [delta] = reportOf(await scanInputs(files)).deltas;
  // The change is [1, 2, −2, −4].
  expect(delta).toMatchObject({
    added: [],
    tensors: [{ name: 'unet.down.0.conv.weight', maxAbs: 4, relL2: 2.5 }],
  });
});

const META_NAMES = [
  ['model.', ''],
  ['embed_tokens', 'tok_embeddings'],
  ['lm_head', 'output'],
  ['input_layernorm', 'attention_norm'],
  ['post_attention_layernorm', 'ffn_norm'],
  [/self_attn\.(.)_proj/, 'attention.w$1'],
  ['mlp.gate_proj', 'feed_forward.w1'],
  ['mlp.down_proj', 'feed_forward.w2'],
  ['mlp.up_proj', 'feed_forward.w3'],
] as const;

test('Meta’s names and order pair with the Hub’s and with GGUF’s', async () => {
  const bytes = readFileSync(at('llama/model.safetensors'));
  const start = 8 + bytes.readUInt32LE();
  const { __metadata__, ...header } = JSON.parse(bytes.toString('utf8', 8, start));
  const arrays = Object.entries(header).map(([name, { shape, data_offsets: offsets }]) => {
    const values = new Float32Array(
      Uint8Array.from(bytes.subarray(start + offsets[0], start + offsets[1])).buffer,
    );
    const width = shape[1] ?? 1;
    // Each head has 8 rows, and Meta takes them from its two halves by turns.
    const sourceOf = (row) => row - (row % 8) + [0, 4, 1, 5, 2, 6, 3, 7][row % 8];
    const interleaved = values.map(
      (_, i) => values[sourceOf(Math.floor(i / width)) * width + (i % width)],
    );
    const renamed = META_NAMES.reduce((text, [from, to]) => text.replace(from, to), name);
    return [renamed, [shape, /[qk]_proj/.test(name) ? interleaved : values]];
  });
  const meta = fileOf('meta/consolidated.safetensors', Object.fromEntries(arrays));
  const beside = async (name) => reportOf(await scanInputs([meta, ...(await filesAt([at(name)]))]));
  expect((await beside('llama')).verdict.lines[0]).toMatch(/^Every tensor is identical/);
  const converted = await beside('llama.gguf');
  expect(converted.deltas).toMatchObject([{ added: [], removed: [] }]);
  expect(beyondRounding(converted)).toEqual([]);
});
