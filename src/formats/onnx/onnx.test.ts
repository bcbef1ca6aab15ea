import { PbfWriter } from 'pbf';
import { expect, test } from 'vitest';
import { catalogOf, filesOf, fixture } from '../../../test/support/catalog';

type Fields = [number, string | number | Fields][];

function encode(fields: Fields): Uint8Array {
  const writer = new PbfWriter();
  for (const [tag, value] of fields) {
    if (typeof value === 'number') writer.writeVarintField(tag, value);
    else
      writer.writeBytesField(tag, typeof value === 'string' ? Buffer.from(value) : encode(value));
  }
  return writer.finish();
}

const node = (op: string, inputs: string[], output: string, ...more: Fields): Fields[number] => [
  1,
  [...inputs.map((input): Fields[number] => [1, input]), [2, output], [4, op], ...more],
];

const open = async (graph: Fields) =>
  catalogOf({
    'm.onnx': encode([
      [1, 8],
      [7, graph],
    ]),
  });

test('an operator has its scope, weights and attributes, and stored values give it a state', async () => {
  const [{ graph, execution, tensors }] = (await catalogOf(await filesOf('onnx-intermediates-nan')))
    .checkpoints;
  const index = graph!.nodes.findIndex(({ name }) => name === '/stem/Conv');
  const conv = graph!.nodes[index];
  expect(conv).toMatchObject({
    scope: ['stem'],
    weights: ['stem.weight', 'stem.bias'],
    results: ['activations//stem/Conv_output_0'],
  });
  expect(conv.attributes?.get('kernel_shape')).toEqual([3, 3]);
  expect(execution?.states[index]).toBe('completed');
  expect(graph!.edges[0].shape).toHaveLength(4);
  expect(new Set(tensors.map(({ role }) => role))).toEqual(new Set(['weight', 'input', 'result']));
});

test('an npz of other names stays a checkpoint of its own', async () => {
  const files = { ...(await filesOf('onnx-cnn')), ...(await filesOf('numpy-npz')) };
  expect((await catalogOf(files)).checkpoints.map(({ execution }) => execution)).toEqual([
    undefined,
    undefined,
  ]);
});

test('a value that a branch takes from outside is an edge to the branch', async () => {
  const body: Fields = [node('Add', ['x', 'w'], 'sum'), [12, [[1, 'sum']]]];
  const { checkpoints } = await open([
    node(
      'If',
      ['c'],
      'y',
      [3, '/layer1/layer1.0/If'],
      [
        5,
        [
          [1, 'then_branch'],
          [6, body],
        ],
      ],
    ),
    [
      5,
      [
        [1, 2],
        [2, 7],
        [8, 'w'],
        [7, -1],
        [7, 5],
      ],
    ],
    [11, [[1, 'c']]],
    [11, [[1, 'x']]],
  ]);
  expect(checkpoints[0].graph).toMatchObject({
    nodes: [
      { name: 'c' },
      { name: 'x' },
      {
        kind: 'branch',
        scope: ['layer1', '0'],
        subgraphs: [
          {
            graph: {
              nodes: [{ kind: 'input', name: 'x' }, { weights: ['w'] }, { kind: 'output' }],
            },
          },
        ],
      },
    ],
    edges: [
      { from: 0, to: 2 },
      { from: 1, to: 2, label: 'x' },
    ],
  });
});

test('a shape that its values do not fill allocates nothing', async () => {
  const { checkpoints } = await open([
    [
      5,
      [
        [1, 2 ** 40],
        [2, 7],
        [8, 'w'],
        [7, 1],
      ],
    ],
  ]);
  expect(checkpoints[0].tensors[0].values.kind).toBe('unreadable');
});

test('without its external data, the graph still opens', async () => {
  const [{ graph, problems }] = (
    await catalogOf({ 'model.onnx': fixture('onnx-external-data', 'model.onnx') })
  ).checkpoints;
  expect(graph?.nodes).toHaveLength(10);
  expect(problems).toMatchObject([
    { kind: 'missing-shard', message: expect.stringContaining('model.onnx.data') },
  ]);
});
