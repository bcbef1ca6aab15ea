import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { randomLcg, randomNormal } from 'd3';
import { expect, test } from 'vitest';
import { inputOf } from '../../../test/support/fixtures';
import { inputFile, reportOf, scanInputs } from '../../../test/support/session';
import { filesAt } from '../../cli/files';

const noise = randomNormal.source(randomLcg(1))(0, 0.02);

/** Each tensor is its shape, and what to do to its random values. */
function file(tensors) {
  let end = 0;
  const arrays = [];
  const header = Object.entries(tensors).map(([name, [shape, alter]]) => {
    const values = Float32Array.from({ length: shape.reduce((a, b) => a * b) }, () => noise());
    alter?.(values);
    arrays.push(values);
    return [name, { dtype: 'F32', shape, data_offsets: [end, (end += values.byteLength)] }];
  });
  const text = Buffer.from(JSON.stringify(Object.fromEntries(header)));
  const blob = new Blob([BigUint64Array.of(BigInt(text.length)), text, ...arrays]);
  return inputFile('model/model.safetensors', blob);
}

async function alarmsOf(...files) {
  const { findings } = reportOf(await scanInputs(files));
  return findings.filter(({ severity }) => severity !== 'note').map(({ kind }) => kind);
}

const zero = (from?, to?) => (values) => values.fill(0, from, to);
const one = (values) => values.fill(1);

test.each([
  ['a page of zeros within rows', { 'fc.weight': [[64, 96], zero(1000, 2024)] }, ['zeroed-range']],
  ['pruned rows', { 'fc.weight': [[64, 96], zero(960, 2880)] }, []],
  ['a head that starts at zero', { 'a.weight': [[64, 96]], 'b.weight': [[64, 96], zero()] }, []],
  [
    'a fused bias whose middle is zero',
    { 'a.weight': [[8, 8]], 'a.bias': [[3072], zero(1024, 2048)] },
    [],
  ],
  ['a flipped exponent', { 'fc.weight': [[64, 96], (it) => (it[70] *= 2 ** 128)] }, ['outlier']],
  ['one live channel among dead ones', { 'bn.bias': [[64], (it) => (it.fill(1e-9)[3] = 0.5)] }, []],
  [
    'a matrix out of scale',
    { 'fc.weight': [[64, 96], (it) => it.set(it.map((value) => value * 1e30))] },
    ['outlier'],
  ],
  ['new tokens at zero', { 'wte.weight': [[64, 16], zero(61 * 16)] }, ['untrained-rows']],
  [
    'new tokens at one mean',
    { 'lm_head.weight': [[64, 16], (it) => it.fill(0.01, 61 * 16)] },
    ['untrained-rows'],
  ],
  [
    'a final norm of zeros',
    { 'h.0.ln_1.weight': [[16], one], 'ln_f.weight': [[16], zero()] },
    ['zero-weights'],
  ],
  [
    'norms that are stored less one',
    { 'h.0.ln_1.weight': [[16], zero()], 'ln_f.weight': [[16], zero()], 'fc.weight': [[8, 8]] },
    [],
  ],
  [
    'a residual norm that starts at zero',
    { 'l.0.bn1.weight': [[16], one], 'l.0.bn2.weight': [[16], zero()] },
    [],
  ],
  [
    'such norms beside a tower of plain ones',
    {
      'lm.0.norm.weight': [[16], zero()],
      'lm.norm.weight': [[16], zero()],
      'tower.0.norm.weight': [[16], one],
      'tower.1.norm.weight': [[16], one],
    },
    [],
  ],
  ['a padding row', { 'wte.weight': [[64, 16], zero(0, 16)] }, []],
  ['unused positions', { 'wpe.weight': [[64, 16], zero(61 * 16)] }, []],
  [
    'an MLX adapter at its start',
    { 'q.lora_a': [[16, 2]], 'q.lora_b': [[2, 16], zero()] },
    ['untrained-adapter'],
  ],
])('%s', async (_, tensors, alarms) => {
  expect(await alarmsOf(file(tensors))).toEqual(alarms);
});

const MODEL = join(inputOf('whole-config-vocabulary'), 'model');

async function reportWith(settings) {
  const config = JSON.parse(readFileSync(join(MODEL, 'config.json'), 'utf8'));
  return reportOf(
    await scanInputs([
      inputFile('model/config.json', JSON.stringify({ ...config, vocab_size: 29, ...settings })),
      inputFile('model/model.safetensors', readFileSync(join(MODEL, 'model.safetensors'))),
    ]),
  );
}

test.each([
  [{ num_hidden_layers: 1 }, /model\.layers\.1 lies beyond its 1 layer/],
  [{ num_key_value_heads: 4 }, /k_proj\.weight is 8×16, not 16×16/],
  [{ intermediate_size: 48 }, /gate_proj\.weight is 32×16, not 48×16/],
  [{}, /^Nothing in this checkpoint/],
])('a config with %j', async (settings, line) => {
  expect((await reportWith(settings)).verdict.lines[0]).toMatch(line);
});

test('an unknown architecture is listed as not checked', async () => {
  const { verdict } = await reportWith({ model_type: 'novel', num_hidden_layers: 9 });
  expect(verdict.severity).toBe('healthy');
  expect(verdict.notChecked).toContainEqual({
    check: 'config-mismatch',
    reason: expect.stringContaining('novel'),
  });
});

test('an empty state dict has no weights, and a scheduler needs none', async () => {
  const alarmsAt = async (name) =>
    alarmsOf(...(await filesAt([join(inputOf('torch-no-tensors'), name)])));
  expect(await alarmsAt('empty.pt')).toEqual(['no-weights']);
  expect(await alarmsAt('nested.pt')).toEqual(['no-weights']);
  expect(await alarmsAt('scheduler.pt')).toEqual([]);
});

test.each([
  ['_orig_mod.fc.weight', ['config-mismatch']],
  ['module.fc.weight', ['config-mismatch']],
  ['fc.base_layer.weight', ['config-mismatch']],
  ['conv_module.fc.weight', []],
])('%s beside a config', async (name, alarms) => {
  const config = inputFile('model/config.json', '{"model_type": "novel"}');
  expect(await alarmsOf(config, file({ [name]: [[8, 8]] }))).toEqual(alarms);
});

test.each([
  [{ r: 4 }, []],
  [{ r: 8 }, ['config-mismatch']],
  [{ r: 8, rank_pattern: { q: 4 } }, []],
])('an adapter of rank 4 whose config says %j', async (settings, alarms) => {
  const config = JSON.stringify({ peft_type: 'LORA', ...settings });
  const factors = file({ 'q.lora_A.weight': [[4, 16]], 'q.lora_B.weight': [[16, 4]] });
  expect(await alarmsOf(inputFile('model/adapter_config.json', config), factors)).toEqual(alarms);
});
