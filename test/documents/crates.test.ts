import { expect, test } from 'vitest';
import { catalogOf, filesOf } from '../support/catalog';

test('a torsh-jit node that was given no shape shows none', async () => {
  const [{ graph }] = (await catalogOf(await filesOf('crates-compile'))).checkpoints;
  expect(graph?.nodes.map(({ shape }) => shape)).toEqual([[2, 4], [4, 3], undefined, undefined]);
});
