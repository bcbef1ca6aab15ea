import { randomLcg, randomNormal } from 'd3';
import { expect, test } from 'vitest';
import { inputOf } from '../../../test/support/fixtures';
import { inputFile, localPool, scanInputs } from '../../../test/support/session';
import { safetensorsHeader } from '../../../test/support/writers';
import { filesAt } from '../../cli/files';
import { Session } from '../../engine/session';
import { summarise } from '../../engine/summarise';
import { unpack } from '../../formats/summary/packing';
import { checkpointsOf } from '../../model/checkpoint';
import { statisticsOf } from '../../model/measurements';
import { countOf, hasValues } from '../../model/tensor';
import { pooledDetails, pooledGraph } from './values';

async function summaryOf(inputs, withValues = false) {
  const session = new Session(localPool());
  await session.open(inputs);
  const { bytes } = await summarise(session, { withValues });
  const { catalog, measurements } = await scanInputs([inputFile('summary', bytes)]);
  const tensors = checkpointsOf(catalog)
    .flatMap((checkpoint) => checkpoint.tensors)
    .map((tensor) => ({ ...tensor, figures: statisticsOf(measurements, tensor) }));
  return { bytes, tensors };
}

const numbersIn = (value) =>
  typeof value === 'object' && value ? Object.values(value).flatMap(numbersIn) : [value];

const SHAPES: [string, number[]][] = [
  ['logit_scale', []],
  ['head.bias', [3]],
  ['norm.weight', [40]],
  ['fc.weight', [33, 17]],
  ['conv.weight', [8, 4, 3, 3]],
];

function model(step: number) {
  const random = randomNormal.source(randomLcg(step / 10))();
  const values = SHAPES.map(([, shape]) => Float32Array.from({ length: countOf(shape) }, random));
  const file = inputFile(
    `run/step_${step}.safetensors`,
    new Blob([safetensorsHeader(SHAPES), ...values]),
  );
  return { values, file };
}

test('a summary holds no weight of a tiny tensor, and of a larger one only a few whose places it does not tell', async () => {
  const [first, second] = [model(1), model(2)];
  const { bytes, tensors } = await summaryOf([first.file, second.file]);
  const stored = new Set(numbersIn(unpack(bytes)).map((number) => Math.fround(Math.abs(number))));
  for (const values of [...first.values, ...second.values]) {
    const shown = values.filter((value) => stored.has(Math.abs(value)));
    // The least, the greatest, and the ends and the middle of the picture's scale.
    expect(shown.length).toBeLessThanOrEqual(values.length < 8 ? 0 : 5);
    expect(Buffer.from(bytes).includes(Buffer.from(values.buffer, 0, 4))).toBe(false);
  }
  expect(tensors.filter(hasValues)).toEqual([]);
  const pictures = tensors.flatMap(({ shape, portrait }) =>
    [portrait, ...(portrait?.changes ?? []).map((change) => change.portrait)].flatMap((one) =>
      one?.overview ? countOf(shape) / one.overview.codes.length : [],
    ),
  );
  expect(pictures).toHaveLength(6);
  expect(Math.min(...pictures)).toBeGreaterThanOrEqual(16);
  expect((await summaryOf([first.file], true)).tensors.every(hasValues)).toBe(true);
});

test('a summary that has values gives one without', async () => {
  const { bytes } = await summaryOf([model(1).file], true);
  const { tensors } = await summaryOf([inputFile('summary', bytes)]);
  expect(tensors.filter((tensor) => hasValues(tensor) || tensor.figures.head.length > 0)).toEqual(
    [],
  );
});

test('a summary of a recording tells nothing of its tokens, unless values are asked for', async () => {
  const inputs = await filesAt([inputOf('recording-v1')]);
  const { tensors } = await summaryOf(inputs);
  const integers = tensors.filter(({ dtype, role }) => dtype === 'i64' && role !== 'weight');
  expect(integers.length).toBeGreaterThan(0);
  for (const { figures, portrait } of integers) {
    expect(figures).toMatchObject({
      withheld: true,
      min: null,
      max: null,
      mean: null,
      l2: null,
      head: [],
    });
    expect(portrait).toBeUndefined();
  }
  const whole = await summaryOf(inputs, true);
  expect(whole.tensors.filter(({ figures }) => figures?.head.length === 0)).toEqual([]);
});

test('numbers that are data leave the settings and the graph', () => {
  const kept = { betas: [0.9, 0.999], eos_token_id: [1, 2, 3], losses: Array(20).fill(0.5) };
  const data = {
    input_ids: [[101, 2023, 102]],
    coef: [0.5],
    table: Array(20).fill(0.5),
    w: '300 numbers: 1, 2, …',
  };
  expect(Object.fromEntries(pooledDetails(new Map(Object.entries({ ...kept, ...data }))))).toEqual({
    ...kept,
    input_ids: '3 numbers, left out',
    coef: '1 number, left out',
    table: '20 numbers, left out',
    w: '300 numbers',
  });
  const nodes = [
    { op: 'tensor', recorded: true, attributes: new Map([['arg0', '[101, 2023]']]) },
    { op: 'getitem', recorded: true, attributes: new Map([['arg1', '[:, [101, 2023]]']]) },
    { op: 'view', recorded: true, attributes: new Map([['arg1', '[2, 8]']]) },
    { op: 'Constant', attributes: new Map([['value', [0.25, 0.5]]]) },
  ];
  expect(
    pooledGraph({ nodes, edges: [] }).nodes.flatMap((node) => [...node.attributes.values()]),
  ).toEqual(['…', '[:, […]]', '[2, 8]', '2 numbers, left out']);
});
