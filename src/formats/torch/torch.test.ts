import { describe, expect, test } from 'vitest';
import { catalogOf, filesOf } from '../../../test/support/catalog';
import { readExact } from '../../values/read';
import { withSlotAliases } from '../aliases';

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

test('a sparse tensor says what its parts make', async () => {
  expect((await checkpointOf('torch-sparse-layouts')).details.get('csc')).toMatch(
    /CSC tensor of 4×6/,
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

describe('the slots of an optimizer', () => {
  function aliasesOf(
    weights: Record<string, number>,
    slots: number[],
    names?: string[],
    inModelOrder = true,
  ) {
    const sizes = [
      ...Object.entries(weights),
      ...slots.map((size, slot) => [`opt/state/${slot}/exp_avg`, size] as const),
    ];
    const tensors = sizes.map(([name, size]) => ({
      name,
      dtype: 'f32',
      shape: [size],
      values: { kind: 'absent', reason: '' } as const,
      alias: undefined,
    }));
    const group = new Map(
      Object.entries({ params: [...slots.keys()], ...(names && { param_names: names }) }),
    );
    const details = new Map([['opt', new Map([['param_groups', [group]]])]]);
    return withSlotAliases(tensors, details, { inModelOrder })
      .slice(-slots.length)
      .map(({ alias }) => alias?.split('/')[2]);
  }

  test('are named in a real checkpoint, past its buffers', async () => {
    const { tensors } = await checkpointOf('torch-training-checkpoint');
    expect(tensors.find(({ name }) => name === 'optimizer/state/3/exp_avg')?.alias).toBe(
      'optimizer/state/bn1.bias/exp_avg (slot 3, by order)',
    );
  });

  test('are named by order only where a frozen weight leaves no doubt', () => {
    expect(aliasesOf({ a: 4, b: 4, c: 9 }, [4, 4, 9])).toEqual(['a', 'b', 'c']);
    expect(aliasesOf({ a: 4, b: 4, c: 9 }, [4, 9])).toEqual([undefined, 'c']);
    expect(aliasesOf({ a: 4, b: 4, c: 9 }, [4, 4, 9], undefined, false)).toEqual([
      undefined,
      undefined,
      'c',
    ]);
    expect(aliasesOf({ a: 4, c: 9 }, [4, 5])).toEqual([undefined, undefined]);
  });

  test('take the names that the optimizer stored', () => {
    expect(aliasesOf({ a: 4, b: 4 }, [4], ['b'])).toEqual(['b']);
  });
});
