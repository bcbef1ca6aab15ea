import { expect, test } from 'vitest';
import { MODELS, savedModel } from '../../../test/support/models';
import { namesAt } from '../../model/axes';
import { tensorNamed } from '../../model/checkpoint';
import { attentionOf } from './attention';
import { meaningsOf } from './axes';
import { cardOf } from './card';

test.each([
  ['llama', 'model.layers.0.self_attn.q_proj.weight', [13, 0], 'head 3'],
  ['llama', 'model.layers.0.self_attn.k_proj.weight', [7, 15], 'head 1'],
  ['llama', 'model.layers.0.self_attn.o_proj.weight', [0, 9], 'head 2'],
  ['llama', 'model.layers.0.mlp.up_proj.weight', [0, 9], ''],
  ['qwen2', 'model.layers.0.self_attn.v_proj.bias', [4], 'head 1'],
  ['phi3', 'model.layers.0.self_attn.qkv_proj.weight', [24, 0], 'V 0'],
  ['phi3', 'model.layers.0.mlp.gate_up_proj.weight', [24, 0], 'up'],
  // GPT-2 stores inputs by outputs, and NeoX keeps each head's Q, K and V together.
  ['gpt2', 'transformer.h.0.attn.c_attn.weight', [0, 20], 'K 1'],
  ['gpt2', 'transformer.h.0.attn.c_proj.weight', [5, 15], 'head 1'],
  ['gpt_neox', 'gpt_neox.layers.0.attention.query_key_value.weight', [20, 0], 'V 1'],
  ['mixtral', 'model.layers.0.block_sparse_moe.gate.weight', [2, 0], 'expert 2'],
  ['gpt_oss', 'model.layers.0.mlp.experts.down_proj', [3, 0, 0], 'expert 3'],
  ['timm vit', 'blocks.0.attn.qkv.weight', [16, 0], 'K'],
])('in %s, %s at %j is "%s"', (model, name, index, names) => {
  const checkpoint = savedModel(model);
  expect(namesAt(meaningsOf(checkpoint, tensorNamed(checkpoint, name)), index)).toBe(names);
});

test('each query head meets the key head of its group, unless Q and K are normalised', () => {
  const [layer, ...others] = attentionOf(savedModel('phi3'));
  const starts = layer.heads.map((pair) => pair.map(({ values }) => values.params.start[0]));
  expect(starts).toEqual([
    [0, 16],
    [4, 16],
    [8, 20],
    [12, 20],
  ]);
  expect([layer.factor, others.length]).toEqual([16 / Math.sqrt(4), 1]);
  expect(attentionOf(savedModel('t5'))).toHaveLength(6);
  expect(attentionOf(savedModel('qwen3'))).toEqual([]);
});

// DeepSeek-V3's router has a bias that is set by rule, which no name tells.
test.each(Object.keys(MODELS).filter((name) => name !== 'deepseek_v3'))(
  '%s has as many parameters as its library counts',
  (name) => {
    expect(cardOf(savedModel(name)).parameters).toBe(MODELS[name].parameters);
  },
);

test('a mixture counts the experts that a token passes through', () => {
  const { parameters, ...card } = cardOf(savedModel('mixtral'));
  const idle = 2 * 2 * 3 * 16 * 24;
  expect(card).toMatchObject({
    family: 'Mixtral',
    layers: 2,
    width: 16,
    experts: 4,
    vocabulary: 40,
  });
  expect(card.activeParameters).toBe(parameters - idle);
});
