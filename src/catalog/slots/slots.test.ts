import { expect, test } from 'vitest';
import { catalogOf, filesOf } from '../../../test/support/catalog';
import type { Tensor } from '../../model/tensor';
import { slotLabeller } from '.';

type Shapes = Record<string, number[]>;

/** `groups` name each slot's true weight; one after `!` is frozen, and has no state. */
function ownersOf(
  weights: Shapes,
  groups: string[][],
  { ordered = true, state = (shape): Shapes => ({ exp_avg: shape }), prefix = 'opt' } = {},
) {
  const slots = groups.flat();
  const held = slots.flatMap((name, slot) =>
    name.startsWith('!')
      ? []
      : Object.entries(state(weights[name])).map(([key, shape]) => [
          `${prefix}/state/${slot}/${key}`,
          shape,
        ]),
  );
  const listed = ordered
    ? Object.entries(weights)
    : Object.entries(weights).sort(([a], [b]) => a.localeCompare(b));
  const tensors = [...listed, ...held].map(([name, shape], at) => ({
    name,
    shape,
    dtype: 'f32',
    role: at < listed.length ? 'weight' : 'optimizer',
    values: { kind: 'absent' },
  })) as Tensor[];
  let count = 0;
  const stated = groups.map((group) => new Map([['params', group.map(() => count++)]]));
  const labelled = slotLabeller()(
    tensors,
    new Map([[prefix, new Map([['param_groups', stated]])]]),
    ordered,
  );
  return slots.map(
    (_, slot) => labelled.find(({ name }) => name.startsWith(`${prefix}/state/${slot}/`))?.slotOf,
  );
}

const layers = (parts: Shapes): Shapes =>
  Object.fromEntries(
    [0, 2, 10].flatMap((at) =>
      Object.entries(parts).map(([name, shape]) => [`model.layers.${at}.${name}`, shape]),
    ),
  );

const LLAMA = {
  'model.embed_tokens.weight': [9, 4],
  ...layers({
    ...Object.fromEntries(
      ['q', 'k', 'v', 'o'].map((part) => [`self_attn.${part}_proj.weight`, [4, 4]]),
    ),
    'mlp.gate_proj.weight': [6, 4],
    'mlp.up_proj.weight': [6, 4],
    'mlp.down_proj.weight': [4, 6],
    'input_layernorm.weight': [4],
    'post_attention_layernorm.weight': [4],
  }),
  'model.norm.weight': [4],
  'lm_head.weight': [9, 4],
};

const byDecay = (weights: Shapes) =>
  [2, 1].map((axes) => Object.keys(weights).filter((name) => weights[name].length === axes));

test('a Trainer’s two groups are settled beside a file that keeps no order', () => {
  expect(ownersOf(LLAMA, byDecay(LLAMA), { ordered: false })).toEqual(byDecay(LLAMA).flat());
});

test('there, only layers of one kind are settled in an unknown architecture', () => {
  const weights = layers({ 'mix.weight': [4, 4], 'gate.weight': [4, 4], 'wide.weight': [8, 4] });
  const wide = Object.keys(weights).map((name) => (name.includes('wide') ? name : undefined));
  expect(ownersOf(weights, [Object.keys(weights)], { ordered: false })).toEqual(wide);
});

test('an optimizer that was given its weights in another order is not misread', () => {
  const groups = [Object.keys(LLAMA).sort()];
  for (const ordered of [true, false])
    ownersOf(LLAMA, groups, { ordered }).forEach((owner, slot) =>
      expect([undefined, groups[0][slot]]).toContain(owner),
    );
});

test('a frozen weight leaves doubt only where it has no place in the optimizer', () => {
  const weights = { 'a.weight': [4], 'b.weight': [4], 'c.weight': [9] };
  expect(ownersOf(weights, [['b.weight', 'c.weight']])).toEqual([undefined, 'c.weight']);
  expect(ownersOf(weights, [['!a.weight', 'b.weight', 'c.weight']])).toEqual([
    undefined,
    'b.weight',
    'c.weight',
  ]);
});

test('Adafactor’s rows and columns give the shape', () => {
  const weights = { 'a.weight': [4, 3], 'b.weight': [3, 4] };
  const state = ([rows, columns]) => ({ exp_avg_sq_row: [rows], exp_avg_sq_col: [columns] });
  expect(ownersOf(weights, [Object.keys(weights)], { state })).toEqual(Object.keys(weights));
});

test('an optimizer trains only the adapters, or only its own network', () => {
  const adapted = {
    'fc.base_layer.weight': [2, 2],
    'fc.lora_A.weight': [2, 2],
    'fc.lora_B.weight': [2, 2],
  };
  const factors = Object.keys(adapted).slice(1);
  expect(ownersOf(adapted, [factors])).toEqual(factors);
  const nets = { 'generator/fc.weight': [2, 2], 'discriminator/fc.weight': [2, 2] };
  expect(ownersOf(nets, [['discriminator/fc.weight']], { prefix: 'opt_d' })).toEqual([
    'discriminator/fc.weight',
  ]);
});

test.each([
  ['torch-training-checkpoint', 'optimizer/state/3/exp_avg', 'model/bn1.bias'],
  ['flax-train-state', 'opt_state/0/mu/Dense_0/kernel', 'params/Dense_0/kernel'],
])('in %s, %s belongs to %s', async (fixture, slot, weight) => {
  const [{ tensors }] = (await catalogOf(await filesOf(fixture))).checkpoints;
  expect(tensors.find(({ name }) => name === slot)?.slotOf).toBe(weight);
});

test.each(['run-trainer-gpt2', 'torch-lightning'])(
  'every moment of %s has a weight of its shape',
  async (fixture) => {
    const [{ tensors }] = (await catalogOf(await filesOf(fixture))).checkpoints;
    const moments = tensors.filter(({ name }) => /(exp_avg|momentum_buffer)$/.test(name));
    expect(moments.length).toBeGreaterThan(0);
    for (const { slotOf, shape } of moments)
      expect(tensors.find(({ name }) => name === slotOf)?.shape).toEqual(shape);
  },
);
