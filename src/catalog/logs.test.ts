import { range } from 'd3';
import { describe, expect, test } from 'vitest';
import { catalogOf, filesOf, type Files } from '../../test/support/catalog';
import { bytesOf, torchZip } from '../../test/support/writers';
import { kindNamed } from './series-kinds';

const saved = bytesOf(torchZip([{ name: 'w', count: 2, head: [1] }]));
const saves = (...paths: string[]) => Object.fromEntries(paths.map((path) => [path, saved]));

const pointsOf = ({ series = [] }) =>
  Object.fromEntries(
    series.map(({ name, steps, values }) => [
      name,
      Array.from(steps, (step, at) => [step, values[at]]),
    ]),
  );

async function logged(files: Files) {
  const { runs, errors } = await catalogOf({ ...saves('step_1.pt'), ...files });
  expect(errors).toEqual([]);
  return pointsOf(runs[0]);
}

describe('a table', () => {
  test.each([
    ['clean', 'step,loss\n500,2.25\n1000,1.5\n'],
    ['with a BOM and CRLF', '\uFEFFstep,loss\r\n500,2.25\r\n1000,1.5\r\n'],
    ['with decimal commas', 'sep=;\nstep;loss\n500;2,25\n1.000;1,5\n'],
    ['with quotes', '"step","loss"\n"500","2,25"\n"1000","1,5"\n'],
    ['with grouped steps', 'Run 7\n\nstep,loss\n500,2.25\n,\n"1,000",1.50E+00\n'],
    ['sorted downwards', 'step\tloss\n1000\t1.5\n500\t2.25\n'],
    ['without a last line break', 'step,loss\n1000,1.5\n500,2.25'],
    ['cut in a number', 'step,loss\n500,2.25\n1000,1.5\n1500,1'],
    ['restarted', 'step,loss\n500,2.25\n1000,9\nloss,step\n1.5,1000\n'],
  ])('%s has the same curve', async (_, text) => {
    expect(await logged({ 'metrics.csv': text })).toEqual({
      loss: [
        [500, 2.25],
        [1000, 1.5],
      ],
    });
  });

  test('whose commas may mean either says so', async () => {
    const { skipped } = await catalogOf({ ...saves('a.pt'), 'm.csv': 'step,loss\n1,"2,250"\n' });
    expect(skipped[0].reason).toContain('“2,250”');
  });

  test('whose steps begin anew counts epochs', async () => {
    const { loss } = await logged({ 'm.csv': 'epoch,iter,loss\n0,0,4\n0,1,3\n1,0,2\n1,1,1\n' });
    expect(loss).toEqual([
      [0, 4],
      [0.5, 3],
      [1, 2],
      [1.5, 1],
    ]);
  });

  test('of data is no log', async () => {
    expect(await logged({ 'train.csv': 'id,label\n1,0\n' })).toEqual({});
  });
});

test('JSON Lines keep NaN, nested keys, splits and the records before a cut', async () => {
  const lines = [
    '{"step": 1, "loss": 2, "optim": {"lr": [0.5]}}',
    '{"step": 1, "mode": "val", "loss": 3}',
    '{"step": 2, "lo{"step": 2, "loss": NaN}',
    '{"step": 3, "loss": 1',
  ];
  expect(await logged({ 'log.txt': lines.join('\n') })).toEqual({
    loss: [
      [1, 2],
      [2, NaN],
    ],
    'optim/lr': [[1, 0.5]],
    'val/loss': [[1, 3]],
  });
});

test.each([
  [
    'a list of rows',
    JSON.stringify(
      [
        { step: 1, loss: 2 },
        { step: 2, loss: 1 },
      ],
      null,
      2,
    ),
  ],
  ['lines with stray commas', '{"step": 1, "loss": 2}\n{"step": 2, "loss": 1,},\n'],
])('JSON as %s is a log too', async (_, text) => {
  expect(await logged({ 'history.json': text })).toEqual({
    loss: [
      [1, 2],
      [2, 1],
    ],
  });
});

test('a damaged event spoils no other', async () => {
  const files = await filesOf('curves-events-tensor-valued');
  const [name, events] = Object.entries(files).find(([path]) => path.includes('tfevents'))!;
  const count = async (bytes) => Object.values(await logged({ [name]: bytes })).flat().length;
  const lost = (await count(events)) - (await count(Buffer.from(events).fill(7, 1000, 1020)));
  expect([1, 2]).toContain(lost);
  const damageOf = async (bytes) =>
    (await catalogOf({ ...saves('step_1.pt'), [name]: bytes })).runs[0].damagedLogs?.[0].damage;
  expect(await damageOf(Buffer.from(events).fill(7, 1000, 1020))).toMatch(/damaged stretch/);
  expect(await damageOf(Buffer.from(events).subarray(0, -7))).toBeUndefined();
});

describe('a log', () => {
  const table = (from: number, loss: number) => `step,loss\n${from},${loss}\n${from + 1},${loss}\n`;
  const two = saves(
    'ckpt/good/step_1.pt',
    'ckpt/good/step_2.pt',
    'ckpt/bad/step_1.pt',
    'ckpt/bad/step_2.pt',
  );

  test('goes to the nearest run, or to its namesake, or to none', async () => {
    const { runs, skipped } = await catalogOf({
      ...two,
      'ckpt/bad/logs/m.csv': table(1, 9),
      'logs/good/m.csv': table(1, 1),
      'm.csv': table(1, 5),
    });
    expect(runs.map((run) => [run.name, pointsOf(run).loss[0][1]])).toEqual([
      ['bad', 9],
      ['good', 1],
    ]);
    expect(skipped.map(({ file }) => file)).toEqual(['m.csv']);
  });

  test('of a restart goes on, and that of another attempt stands apart', async () => {
    const { runs } = await catalogOf({
      ...saves('logs/version_0/checkpoints/step=2.ckpt'),
      'logs/version_0/metrics.csv': table(1, 3),
      'logs/version_1/metrics.csv': table(2, 2),
      'logs/version_2/metrics.csv': table(1, 9),
    });
    expect(pointsOf(runs[0]).loss).toEqual([
      [1, 3],
      [2, 2],
      [3, 2],
    ]);
    expect(runs[0].series![1]).toMatchObject({ name: 'version_2/loss', kind: 'other' });
  });

  test('for each set of data keeps its own curve', async () => {
    const curves = await logged({ 'train/m.csv': table(1, 1), 'validation/m.csv': table(1, 2) });
    expect(Object.keys(curves)).toEqual(['train/loss', 'validation/loss']);
  });

  test('alone says what it lacks', async () => {
    expect((await catalogOf({ 'm.csv': table(1, 1) })).errors[0].message).toContain('checkpoint');
  });
});

test.each(
  Object.entries({
    loss: ['train/loss', 'loss_step', 'Loss/train', 'trainLoss', 'lm loss'],
    'eval-loss': ['val_loss', 'eval/loss', 'Loss/valid'],
    'learning-rate': ['lr-Adam', 'lr-AdamW/pg1', 'train/learning_rate'],
    'gradient-norm': ['grad_norm', 'grad_2.0_norm_total', 'gnorm'],
    'loss-scale': ['loss_scale', 'amp/scale'],
    other: ['train/weight_norm', 'best_loss', 'lr-Adam-momentum', 'grad_2.0_norm/fc.weight'],
  }),
)('the names of a %s', (kind, names) => {
  expect(names.map(kindNamed)).toEqual(names.map(() => kind));
});

describe('two projects', () => {
  const runsIn = async (files) =>
    (await catalogOf(files)).runs.map((run) => [run.name, run.checkpoints.map(({ step }) => step)]);

  test('of Lightning with one save each are two runs, and a restart stays with its own', async () => {
    const version = (folder, from, step) => ({
      ...saves(`${folder}/checkpoints/step=${step}.ckpt`),
      [`${folder}/metrics.csv`]: `step,loss\n${from},2\n${step},1\n`,
    });
    expect(
      await runsIn({
        ...version('a/lightning_logs/version_0', 1, 100),
        ...version('a/lightning_logs/version_1', 101, 200),
        ...version('b/lightning_logs/version_0', 1, 100),
      }),
    ).toEqual([
      ['lightning_logs', [100, 200]],
      ['checkpoints', [100]],
    ]);
  });

  const trainerSave = (folder, step, loss = 1) => ({
    ...saves(`${folder}/checkpoint-${step}/pytorch_model.bin`),
    [`${folder}/checkpoint-${step}/trainer_state.json`]: JSON.stringify({
      global_step: step,
      log_history: range(50, step + 1, 50).map((at) => ({ step: at, loss })),
    }),
  });

  test('stay apart where one has a lone save with a log of its own', async () => {
    const run = { ...trainerSave('a', 100), ...trainerSave('a', 200) };
    const lightning = {
      ...saves('b/version_0/checkpoints/step=150.ckpt'),
      'b/version_0/metrics.csv': 'step,loss\n1,2\n150,9\n',
    };
    for (const lone of [lightning, trainerSave('b', 150, 2)])
      expect((await runsIn({ ...run, ...lone })).map(([, steps]) => steps)).toEqual([
        [100, 200],
        [150],
      ]);
    expect(await runsIn({ ...trainerSave('a', 100), ...trainerSave('b', 150, 2) })).toHaveLength(1);
    expect(await runsIn({ ...run, ...trainerSave('resumed', 300) })).toHaveLength(1);
  });

  test('of a Trainer each keep their final model', async () => {
    const save = (folder, step) => ({
      ...saves(`${folder}/pytorch_model.bin`),
      [`${folder}/trainer_state.json`]: JSON.stringify({ global_step: step, log_history: [] }),
    });
    const project = (name) => ({
      ...save(`${name}/checkpoint-1`, 1),
      ...save(`${name}/checkpoint-2`, 2),
      ...save(name, 2),
    });
    expect(await runsIn({ ...project('a'), ...project('b') })).toEqual([
      ['a', [1, 2, 2]],
      ['b', [1, 2, 2]],
    ]);
  });
});
