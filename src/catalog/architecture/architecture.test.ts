import { describe, expect, test } from 'vitest';
import { checkpointOf, MODELS } from '../../../test/support/models';
import { architectureOf } from './architecture';

const moduleOf = (name) => name.replace(/[._](weight|bias)$/, '');

/** Which modules' results reach which, with no other weights between. */
function edgesOf({ parts }) {
  const nameOf = ({ op, tensors }) =>
    op === 'Input' ? 'input' : op !== 'Attention' && tensors[0] && moduleOf(tensors[0].name);
  const sourcesOf = ({ inputs }) =>
    inputs.flatMap((at) => nameOf(parts[at]) || sourcesOf(parts[at]));
  const edges = parts
    .filter(nameOf)
    .flatMap((part) => sourcesOf(part).map((source) => `${source} ${nameOf(part)}`));
  return [...new Set<string>(edges)].sort();
}

const known = Object.keys(MODELS).filter((name) => !name.startsWith('other'));

describe.each(known)('%s', (name) => {
  const { tensors, saved, config, edges } = MODELS[name];

  test('is drawn as its library runs it', () => {
    // RoBERTa counts positions from the padding in its input.
    const traced = edges.filter((edge) => !/^input roberta\S+(position|type)_/.test(edge));
    expect(edgesOf(architectureOf(checkpointOf(tensors, config)))).toEqual(traced);
  });

  test('has a place for every weight that is saved, and misses none', () => {
    const checkpoint = checkpointOf(saved ?? tensors, config);
    const { parts, partOf } = architectureOf(checkpoint);
    expect(checkpoint.tensors.filter((tensor) => !partOf.has(tensor))).toEqual([]);
    expect(parts.filter(({ isMissing }) => isMissing)).toEqual([]);
  });
});

test.each(['other olmo2', 'other cohere'])('%s is not taken for a Llama', (name) => {
  const { saved, config } = MODELS[name];
  expect(architectureOf(checkpointOf(saved, config)).parts).toEqual([]);
  expect(architectureOf(checkpointOf(saved, null)).parts).toEqual([]);
});

test('names alone tell a family under any wrappers, but not whether a NeoX is parallel', () => {
  const wrapped = Object.entries(MODELS.qwen3.saved).map(([name, shape]) => [
    `state_dict/module.${name}`,
    shape,
  ]);
  expect(architectureOf(checkpointOf(Object.fromEntries(wrapped), null)).family).toBe('Llama-like');
  expect(architectureOf(checkpointOf(MODELS.gpt_neox.saved, null)).family).toBeUndefined();
});

test('a layer with a module that the family lacks has no known flow', () => {
  const { saved, config } = MODELS.llama;
  const extended = { ...saved, 'model.layers.1.cross_attn.weight': [16, 16] };
  expect(architectureOf(checkpointOf(extended, config)).parts).toEqual([]);
});

test('a layer that the config promises and the files lack is there, as missing', () => {
  const { saved, config } = MODELS.mixtral;
  const { parts } = architectureOf(checkpointOf(saved, { ...config, num_hidden_layers: 3 }));
  const modulesOf = (at) => parts.flatMap(({ layer, module }) => (layer === at && module) || []);
  const missing = parts.filter(({ isMissing }) => isMissing).map(({ module }) => module);
  expect(missing).toEqual(modulesOf(1).map((module) => module.replace('layers.1', 'layers.2')));
});
