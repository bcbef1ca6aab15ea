// Losses as people keep them, and what tells a fault from overfitting.
import { describe, expect, test } from 'vitest';
import { drifted, safetensorsOf } from '../../test/support/runs';
import { inputFile, reportOf, scanInputs } from '../../test/support/session';

async function judge(files, run = 'run') {
  const inputs = Object.entries(files).map(([path, bytes]) => inputFile(`${run}/${path}`, bytes));
  const { verdict, findings, series } = reportOf(await scanInputs(inputs));
  return {
    ...verdict,
    text: verdict.lines.join(' '),
    kinds: findings.map((it) => it.kind),
    series,
  };
}

/** A save for each loss, by epochs from 1. */
const saves = (losses, nameOf = (epoch, _loss) => `epoch_${epoch}`, storedOf = (_loss) => ({})) =>
  Object.fromEntries(
    losses.map((loss, at) => [
      `${nameOf(at + 1, loss)}.safetensors`,
      safetensorsOf({ w: drifted(at / 1000) }, storedOf(loss)),
    ]),
  );
const table = (header, rows) => [header, ...rows.map((row) => row.join()), ''].join('\n');

const SOUND = [1.2, 0.6, 0.3, 0.28, 0.27, 0.26, 0.26];
const EXPLODES = [1.2, 0.6, 0.3, 0.28, 3.7, 50, 252];
const COLLAPSES = [1.2, 0.6, 0.3, 0.28, 1.39, 1.38, 1.39];
const OVERFITS = [1.2, 0.6, 0.5, 0.7, 1.0, 1.4, 1.9];

describe.each([
  ['a stored val_loss', (all) => saves(all, undefined, (loss) => ({ val_loss: String(loss) }))],
  [
    'Lightning’s names',
    (all) => saves(all, (at, loss) => `epoch=${at}-val_loss=${loss.toFixed(2)}`),
  ],
  [
    'a loss in the names',
    (all) => saves(all, (at, loss) => `net_epoch${at}_loss${loss.toFixed(3)}`),
  ],
  ['Keras’s names', (all) => saves(all, (at, loss) => `weights.0${at}-${loss.toFixed(2)}`)],
  [
    'a history by columns',
    (all) => ({ ...saves(all), 'history.json': JSON.stringify({ val_loss: all }) }),
  ],
])('with only %s', (_, filesOf) => {
  test.each([[EXPLODES], [COLLAPSES]])('a run of %j diverged', async (losses) => {
    expect(await judge(filesOf(losses))).toMatchObject({ severity: 'error', lastGood: 3 });
  });

  test('a run that overfits is told so, and a sound one is healthy', async () => {
    expect(await judge(filesOf(OVERFITS))).toMatchObject({ severity: 'note', kinds: ['overfit'] });
    expect(await judge(filesOf(SOUND))).toMatchObject({ severity: 'healthy' });
  });
});

test('an accuracy in the names is no loss', async () => {
  const names = saves(
    [1.1, 1.5, 2.5, 30, 60, 75, 76],
    (at, score) => `net-${at}-${score.toFixed(1)}`,
  );
  expect(await judge(names)).toMatchObject({ severity: 'healthy', series: [] });
});

test('a NaN in the names is told', async () => {
  const files = saves(['0.9', '0.5', 'nan', 'nan'], (at, loss) => `epoch=${at}-val_loss=${loss}`);
  expect((await judge(files)).text).toMatch(/evaluation loss is NaN from epoch 3 on/);
});

test.each([
  ['lists', { loss: EXPLODES, accuracy: SOUND }],
  ['nested lists', { history: { train: { loss: EXPLODES } }, params: { epochs: 7 } }],
  ['pandas’s maps', { loss: Object.fromEntries(EXPLODES.entries()) }],
  ['lists with their epochs', { epoch: [1, 2, 3, 4, 5, 6, 7], loss: EXPLODES }],
])('a history of %s lies beside saves that count from 1', async (_, history) => {
  const files = { ...saves(EXPLODES.slice(1)), 'history.json': JSON.stringify(history, null, 2) };
  expect((await judge(files)).text).toMatch(/between epochs 4 and 5.*Go back to epoch 4/);
});

test('a history lies beside saves that count from 0, and keeps its NaN', async () => {
  const files = saves([1, 2, 3], (epoch) => `epoch_${epoch - 1}`);
  const history = '{\n  "loss": [\n    1.0,\n    0.5,\n    NaN,\n    NaN\n  ]\n}';
  expect((await judge({ ...files, 'history.json': history })).lastGood).toBe(1);
});

test('the lists of a config are no history', async () => {
  const files = { ...saves(SOUND), 'loss_config.json': '{"loss_weights": [1, 0.5, 100]}' };
  expect((await judge(files)).series).toEqual([]);
});

test.each([1, 0])('ckpt_N beside a table of epochs from %i counts epochs', async (first) => {
  const log = table(
    'epoch,loss',
    EXPLODES.map((loss, at) => [first + at, loss]),
  );
  const { text } = await judge({ ...saves(EXPLODES, (at) => `ckpt_${at}`), 'log.csv': log });
  expect(text).toContain('Go back to epoch 4');
});

describe('a noisy training loss', () => {
  const before = [3.62, 3.29, 3.16, 2.73, 2.74, 2.82, 2.62, 2.26, 2.2, 2.88, 2.37, 2.79];
  const severityOf = async (after, evaluated) => {
    const rows = [...before, ...after].map((loss, at) => [50 * (at + 1), loss, '']);
    const evaluations = [2.95, 2.86, 2.81, 2.8, 2.77, ...evaluated];
    rows.push(...evaluations.map((loss, at) => [125 * (at + 1), '', loss]));
    const files = saves(evaluations, (at) => `step_${125 * at}`);
    return (await judge({ ...files, 'log.csv': table('step,loss,val_loss', rows) })).severity;
  };

  test.each([
    [
      'that rises with the evaluation loss',
      [3.7, 3.9, 4.3, 3.3, 3, 4.3, 3.5, 3.9],
      [3.4, 3.3, 3.5],
      'error',
    ],
    [
      'that relearns, while the evaluation loss stays doubled',
      [4.4, 3.5, 3.4, 2.3, 2.4, 2.8, 2.3, 2.5],
      [5.9, 6.2, 6.4],
      'error',
    ],
    [
      'that falls while the evaluation loss rises',
      [2.2, 2.2, 2.4, 1.7, 1.7, 1.8, 1.9, 1.8],
      [3.4, 4.3, 6.4],
      'note',
    ],
  ])('%s', async (_, after, evaluated, severity) => {
    expect(await severityOf(after, evaluated)).toBe(severity);
  });
});

test('a loss that rose from its first point makes the first save doubtful', async () => {
  const files = saves([67, 900, 4e4, 3e6], undefined, (loss) => ({ loss: String(loss) }));
  expect((await judge(files)).text).toMatch(/may be better to start again/);
});

test('folds that end at one epoch have no course of the loss', async () => {
  const storedOf = (loss) => ({ epoch: '10', loss: String(loss) });
  const { kinds } = await judge(saves([0.24, 0.3, 2.5], (at) => `fold${at}`, storedOf));
  expect(kinds).toEqual([]);
});

test('a lone checkpoint tells the course of the loss beside it', async () => {
  const log = table(
    'epoch,loss',
    SOUND.map((loss, at) => [at + 1, loss]),
  );
  const { text } = await judge({ ...saves([0], () => 'epoch_7'), 'log.csv': log });
  expect(text).toContain('The loss went from 1.2 to 0.26.');
});

test.each([
  [
    'log.csv',
    'step,loss\n1,2\n2,#DIV/0!\n3,1\n',
    /1 cell of loss with no number, such as “#DIV\/0!”/,
  ],
  ['log.csv', 'step,loss\n1,2\n2,1.3,1\n3,1\n', /1 damaged row/],
  [
    'log.jsonl',
    '{"step": 1, "loss": 2}\n{"step": 2, "lo\n{"step": 3, "loss": 1}\n',
    /1 damaged row/,
  ],
  ['log.jsonl', '{"step": 1, "loss": 2}\n{"step": 3, "loss": 1}\n{"step": 4, "lo', /looks healthy/],
  ['log.csv', 'step,loss,note\n1,2,a\n2,None,b\n3,1,4\n', /looks healthy/],
])('what %s loses of %j is told', async (name, text, words) => {
  expect((await judge({ ...saves([1, 2, 3], (at) => `step_${at}`), [name]: text })).text).toMatch(
    words,
  );
});

test('a Trainer that diverged before it logged NaN as 0 goes back to before both', async () => {
  const losses = [3.4, 2.5, 2.1, 2, 9, 30, 0, 0];
  const history = losses.map((loss, at) => ({ step: 10 * (at + 1), loss }));
  const files = [4, 6, 8].flatMap((count) => [
    [`checkpoint-${10 * count}/model.safetensors`, safetensorsOf({ w: drifted(count / 1000) })],
    [
      `checkpoint-${10 * count}/trainer_state.json`,
      JSON.stringify({ global_step: 10 * count, log_history: history.slice(0, count) }),
    ],
  ]);
  expect((await judge(Object.fromEntries(files))).text).toMatch(
    /left its course between steps 40 and 50.*Go back to step 40/,
  );
});

test('a lone checkpoint from after the trouble is called that', async () => {
  const log = table(
    'epoch,loss',
    EXPLODES.map((loss, at) => [at + 1, loss]),
  );
  const { text } = await judge({ ...saves([0], () => 'epoch_7'), 'log.csv': log });
  expect(text).toContain('The only checkpoint is from after that.');
});

test.each([[[0, 0, 0, 0, 0, 0, 2.3]], [[-1, -1, -1, 2.3, 2.2, 2.1, 2]]])(
  'the placeholders of a stored val_loss of %j are no rise',
  async (losses) => {
    const files = saves(losses, undefined, (loss) => ({ val_loss: String(loss) }));
    expect(await judge(files)).toMatchObject({ severity: 'healthy' });
  },
);

test('a loss whose cells are all text is told', async () => {
  const log = 'step,lr,loss\n1,0.1,2.1 (2.3)\n2,0.1,1.9 (2.1)\n';
  expect((await judge({ ...saves([1, 2], (at) => `step_${at}`), 'log.csv': log })).kinds).toContain(
    'damaged-log',
  );
});

test.each([
  ['the last weights, at the last save’s step', 30, 30],
  ['the best weights, at the last save’s step', 30, 10],
  ['the best weights, at a later step', 35, 10],
])('a Trainer’s final model with %s is no fault', async (_, step, weightsOf) => {
  const saveOf = (folder, at, weightsAt) => ({
    [`${folder}model.safetensors`]: safetensorsOf({ w: drifted(weightsAt / 1000) }),
    [`${folder}trainer_state.json`]: JSON.stringify({
      global_step: at,
      log_history: [10, 20, 30].filter((it) => it <= at).map((it) => ({ step: it, loss: 30 / it })),
    }),
    ...(folder && {
      [`${folder}optimizer.safetensors`]: safetensorsOf({ 'state.0.exp_avg': [at] }),
    }),
  });
  const files = Object.assign(
    saveOf('', step, weightsOf),
    ...[10, 20, 30].map((at) => saveOf(`checkpoint-${at}/`, at, at)),
  );
  expect(await judge(files, 'llama3')).toMatchObject({ severity: 'healthy' });
});
