import { describe, expect, test } from 'vitest';
import { catalogOf, filesOf } from '../../../test/support/catalog';
import { readExact } from '../../values/read';

const checkpointOf = async (name: string) => (await catalogOf(await filesOf(name))).checkpoints[0];
const openPickle = (body: string) =>
  catalogOf({ 'x.pkl': Buffer.from(`\x80\x02${body}.`, 'latin1') });

describe('a pickle is inert data', () => {
  test('a call is shown and never made', async () => {
    const [{ details }] = (await openPickle('}U\x01acos\nsystem\nU\x02ls\x85Rs')).checkpoints;
    expect(details.get('a')).toBe('os.system(ls)');
  });

  test('a list that holds itself ends', async () => {
    const [{ details }] = (await openPickle(']q\x00h\x00a')).checkpoints;
    expect(details.get('value')).toEqual([expect.stringContaining('refers back')]);
  });

  test.each([
    ['objects in a pickle', `K\x01${'2\x86'.repeat(60)}`],
    ['objects in a pickle', `](X\0\0\x01\0${'a'.repeat(2 ** 16)}${'2'.repeat(2 ** 16)}e`],
    ['levels of nesting', `K\x01${'\x85'.repeat(100_000)}`],
    ['empty stack', '\x86'],
    ['never stored', 'h\x07'],
    ['truncated', 'X\xff\xff\xff\x7f'],
  ])('a hostile one is refused: %s', async (words, body) => {
    expect((await openPickle(body)).errors).toMatchObject([
      { message: expect.stringContaining(words) },
    ]);
  });
});

test('a module within a dict is named as its state_dict is', async () => {
  const { tensors } = await checkpointOf('torch-module-in-dict');
  expect(tensors.map(({ name }) => name)).toContain('model/fc1.weight');
});

test('a conjugate view has the other sign', async () => {
  const [plain, conjugate] = (await checkpointOf('torch-view-bits')).tensors;
  const [a, b] = await Promise.all([conjugate, plain].map((tensor) => readExact(tensor, [1, 2])));
  const [real, imaginary] = Object.values(b);
  expect(Object.values(a)).toEqual([real, -imaginary]);
});

test('a sparse tensor too large to go through says what its parts make', async () => {
  expect((await checkpointOf('torch-sparse-layouts')).details.get('giant')).toMatch(
    /COO tensor of/,
  );
});

test('an exported program has scopes, weights, symbolic sizes and branches', async () => {
  const { nodes } = (await checkpointOf('torch-export-raw-weights')).graph!;
  expect(nodes.find(({ op }) => op === 'relu')).toMatchObject({
    scope: ['blocks', '1'],
    shape: [expect.stringMatching(/^s\d+$/), 5],
  });
  expect(nodes.find(({ name }) => name === 'blocks.0.bias')).toMatchObject({
    kind: 'weight',
    weights: ['blocks.0.bias'],
  });
  const bodies = nodes.find(({ kind }) => kind === 'branch')?.subgraphs;
  expect(bodies?.map(({ graph }) => graph.nodes.map(({ op }) => op))).toEqual([
    ['Input', 'sin', 'Output'],
    ['Input', 'cos', 'Output'],
  ]);
});
