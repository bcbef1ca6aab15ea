// Small models of each family, as their libraries name, save and run them.
import { readFileSync } from 'node:fs';
import { parseJson } from '../../src/encodings/json';

export const MODELS = JSON.parse(
  readFileSync(new URL('../fixtures/architectures.json', import.meta.url), 'utf8'),
);

export function checkpointOf(shapes, config) {
  const tensors = Object.entries(shapes).map(([name, shape]) => {
    return { id: name, name, shape, dtype: 'f32', role: 'weight', values: { kind: 'absent' } };
  });
  const stored = parseJson(new TextEncoder().encode(JSON.stringify(config)));
  return { tensors, details: new Map([['config.json', stored]]) };
}

export function savedModel(name: string) {
  const { saved, tensors, config } = MODELS[name];
  return checkpointOf(saved ?? tensors, config);
}
