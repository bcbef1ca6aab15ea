// Statistics cannot see values in the wrong place. A sum that weighs each value by its place does.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readBlocks } from '../src/values/read';
import { catalogOf, filesOf } from './support/catalog';
import { FIXTURES } from './support/fixtures';

const answerOf = (name) => join(FIXTURES, name, 'weighted.json');

test.each(readdirSync(FIXTURES).filter((name) => existsSync(answerOf(name))))(
  '%s has every value in its place',
  async (name) => {
    const answers = JSON.parse(readFileSync(answerOf(name), 'utf8'));
    const [{ tensors }] = (await catalogOf(await filesOf(name))).checkpoints;
    const answered = tensors.filter(({ name }) => name in answers);
    expect(answered).toHaveLength(Object.keys(answers).length);
    for (const tensor of answered) {
      let [sum, place] = [0, 0];
      for await (const { values } of readBlocks(tensor))
        for (const value of values) sum += Number(value) * Math.cos(place++);
      const scale = Math.max(Math.abs(answers[tensor.name]), 1);
      expect((sum - answers[tensor.name]) / scale, tensor.name).toBeCloseTo(0, 4);
    }
  },
);
