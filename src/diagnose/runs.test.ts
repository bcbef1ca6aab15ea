// What the verdict says of real runs with a known bug. Their findings are checked with the fixtures.
import { describe, expect, test } from 'vitest';
import { inputOf } from '../../test/support/fixtures';
import { drifted, runOf, safetensorsOf } from '../../test/support/runs';
import { inputFile, reportOf, scanCase, scanInputs } from '../../test/support/session';
import { filesAt } from '../cli/files';
import { plainText } from '../model/finding';
import { NO_MEASUREMENTS } from '../model/measurements';
import { diagnose } from './diagnose';

const verdictOf = (snapshot) => {
  const { verdict, findings, series } = reportOf(snapshot);
  return { ...verdict, text: verdict.lines.join(' '), findings, series };
};
const judge = async (files) =>
  verdictOf(await scanInputs(Object.entries(files).map(([path, bytes]) => inputFile(path, bytes))));
async function judgePart(name, keeps) {
  const files = await filesAt([inputOf(name)]);
  return verdictOf(await scanInputs(files.filter(({ path }) => keeps(path))));
}

test.each([
  [
    'fault-rate-too-high-loss-in-log',
    /left its course between steps.*learning rate had risen.*Go back to step 1[26]0/,
  ],
  ['fault-lightning-collapse', /between steps 109 and 114.*Go back to step 110/],
  ['fault-trainer-diverged-none-left', /between steps 130 and 135.*No checkpoint here is sound/],
  ['fault-trainer-nan-logged-as-zero', /NaN from step 45 on.*exactly 0.*Go back to step 40/],
  ['fault-scaler-skips', /stand still from step 200 to step 400.*loss scale has collapsed/],
  ['fault-stale-snapshot', /stand still from epoch 1 to epoch 8.*optimizer went on/],
  ['fault-left-in-eval', /statistics stand still after epoch 3.*model\.train\(\)/],
  ['fault-optimizer-lost-epochs', /optimizer started again between epoch 5 and epoch 6/],
  ['fault-weights-not-loaded', /weights were reset at epoch 5.*Go back to epoch 4/],
  ['fault-router-collapse', /of the 8 experts of model\/experts.*router/],
  ['fault-pure-bf16', /lost to rounding in bf16/],
  ['healthy-decay-to-zero', /learning rate is zero/],
])('the verdict on %s names the cause', async (name, words) => {
  expect(verdictOf(await scanCase(name)).text).toMatch(words);
});

test('the advice reaches back past an early spike that the run never got over', async () => {
  const { text, lastGood } = await judgePart(
    'run-spike-then-nan',
    (path) => !path.endsWith('/epoch_1.pt'),
  );
  expect([lastGood, text]).toEqual([2, expect.stringContaining('Go back to step 116 (epoch_4)')]);
});

test('three checkpoints are enough to tell a lost schedule, also from before the first', async () => {
  const last = (...steps) =>
    judgePart('fault-schedule-lost', (path) => steps.some((step) => path.endsWith(`_${step}.pt`)));
  expect(await last(300, 350, 400)).toMatchObject({ severity: 'warning', lastGood: 0 });
  expect((await last(350, 400)).text).toMatch(
    /scheduler started again before step 350: its count of steps is 50, where 350 was due/,
  );
});

test('the state of the optimizer, the scheduler and the scaler is among the series', async () => {
  const named = async (name) =>
    Object.fromEntries(verdictOf(await scanCase(name)).series.map((it) => [it.name, it.values]));
  const skipping = await named('fault-scaler-skips');
  expect(skipping['optimizer/step']).toEqual([50, 100, 150, 200, 200, 200, 200, 200]);
  expect(skipping['optimizer/lr']).toEqual(Array(8).fill(0.005));
  expect(skipping['scaler/scale'].at(-1)).toBe(0);
  expect((await named('fault-schedule-lost'))['scheduler/last_epoch'].slice(-3)).toEqual([
    300, 50, 100,
  ]);
});

const steady = (step) => drifted(step / 1e4);

test('with too little to judge there is no green tick, and the checks that could not run are listed', async () => {
  const { severity, text, lastGood, notChecked } = await judge(
    runOf([10, 20, 30], (step) => ({ w: steady(step) })),
  );
  expect([severity, lastGood]).toEqual(['note', null]);
  expect(text).toMatch(/^Too little to judge/);
  expect(notChecked).toContainEqual({ check: 'jump', reason: 'only three checkpoints' });
  expect(notChecked.map(({ check }) => check)).toEqual(
    expect.arrayContaining(['diverged', 'optimizer-reset']),
  );
});

test('while the scan goes on, the verdict says how much was read', async () => {
  const snapshot = await scanInputs([inputFile('a.safetensors', safetensorsOf({ w: [1, 2] }))]);
  const unread = { ...snapshot, complete: false, measurements: NO_MEASUREMENTS };
  const lineOf = (study) => {
    const { lines, provisional, severity } = diagnose(study).verdict!;
    return [plainText(lines[0]!), provisional, severity];
  };
  expect(lineOf(unread)).toEqual([
    'The values have not been read yet. 1 tensor is listed.',
    true,
    'note',
  ]);
  const both = await scanInputs([
    inputFile('a.safetensors', safetensorsOf({ w: [1, 2], v: [3, 4] })),
  ]);
  const [first] = both.catalog.runs[0].checkpoints[0].tensors;
  const statistics = new Map([[first.id, both.measurements.statistics.get(first.id)]]);
  const half = { ...both, complete: false, measurements: { ...NO_MEASUREMENTS, statistics } };
  expect(lineOf(half)).toEqual(['No NaN or Inf so far, with 1 of 2 tensors read.', true, 'note']);
});

test('a final that equals best is called that, and is no jump', async () => {
  const steps = [10, 20, 30, 40, 50, 60, 70, 80];
  const weightsAt = (step) => ({ w: drifted(0.5 - 0.5 ** (step / 10)) });
  const { severity, text, findings } = await judge({
    ...runOf(steps, weightsAt),
    'run/final.safetensors': safetensorsOf(weightsAt(20), { step: '81' }),
  });
  expect([severity, text]).toEqual([
    'healthy',
    expect.stringContaining('final holds the weights of step 20'),
  ]);
  expect(findings.filter((it) => it.severity !== 'note')).toEqual([]);
});

test('one small tensor that jumps does not drive the verdict', async () => {
  const matrix = (step) => Array.from({ length: 32 }, (_, row) => [1, row + step / 100, 3, -4]);
  const weightsAt = (step) => ({
    'a.weight': matrix(step),
    'a.bias': drifted(step / 1e4 + (step > 50 ? 0.5 : 0)),
  });
  expect((await judge(runOf([10, 20, 30, 40, 50, 60], weightsAt))).severity).toBe('healthy');
});

test('a moving average that has hardly left its start is told', async () => {
  const weightsAt = (step) => ({ w: steady(step), 'ema.w': steady(step / 100) });
  expect((await judge(runOf([10, 20, 30], weightsAt))).text).toMatch(
    /moving average has hardly left its start: it has moved (1|0\.9\d*)%/,
  );
});

test.each([
  [
    'part where values are only swapped',
    [10, 20, 30],
    (step) => (step < 20 ? steady(step) : steady(step).toReversed()),
    /parts from \w at step 20/,
  ],
  [
    'differ from the start',
    [10, 20, 30],
    (step) => steady(2 * step),
    /differs from \w from the start/,
  ],
  [
    'are identical',
    [10, 20, 30],
    steady,
    /identical to those of \w at every step that both have, up to step 30/,
  ],
  [
    'have no step in common',
    [15, 25, 35],
    steady,
    /cannot be compared with \w: they have no step in common/,
  ],
  [
    'have other shapes',
    [10, 20, 30],
    (step) => [step],
    /cannot be compared with \w: no weights of one name and shape/,
  ],
])('two runs that %s are told so', async (_, steps, valuesAt, words) => {
  const { text } = await judge({
    ...runOf([10, 20, 30], (step) => ({ w: steady(step) }), 'a'),
    ...runOf(steps, (step) => ({ w: valuesAt(step) }), 'b'),
  });
  expect(text).toMatch(words);
});

test('two Lightning runs go by the folders that tell them apart', async () => {
  const runIn = (folder) =>
    runOf(
      [10, 20],
      (step) => ({ w: steady(step) }),
      `${folder}/lightning_logs/version_0/checkpoints`,
    );
  expect((await judge({ ...runIn('a'), ...runIn('b') })).text).toMatch(
    /^b\/version_0: .*those of a\/version_0 at/,
  );
});

test('one save that holds NaN does not move the advice back past the sound ones after it', async () => {
  const weightsAt = (step) => ({ w: step === 20 ? [NaN, 1, 1, 1] : steady(step) });
  expect(await judge(runOf([10, 20, 30, 40], weightsAt))).toMatchObject({
    severity: 'error',
    lastGood: 3,
  });
});

test('models that are numbered by fold are no run whose weights were reset', async () => {
  const modelOf = (fold) => ({
    'fc.weight': [[0, 1, 2, 3].map((at) => Number(at === fold) / (1 + fold / 10))],
  });
  const files = [0, 1, 2, 3].map((fold) => [
    `fold_${fold}.safetensors`,
    safetensorsOf(modelOf(fold)),
  ]);
  expect(
    (await judge(Object.fromEntries(files))).findings.filter((it) => it.severity !== 'note'),
  ).toEqual([]);
});

test.each([
  ['train_loss', 'error'],
  ['best_loss', 'healthy'],
])('a stored %s that explodes makes the verdict %s', async (key, severity) => {
  const files = [1.2, 0.6, 0.3, 0.28, 3.7, 50, 252].map((loss, at) => [
    `step_${10 * (at + 1)}.safetensors`,
    safetensorsOf({ w: steady(10 * (at + 1)) }, { [key]: String(loss) }),
  ]);
  expect(await judge(Object.fromEntries(files))).toMatchObject({ severity });
});

test.each([
  ['nan nan 0.9 nan nan 0.7 nan', []],
  ['nan nan 0.9 nan nan nan nan', ['non-finite-loss']],
  ['1.1 1.0 0.9 0.8 0.8 0.7 nan', ['non-finite-loss']],
])('an evaluation loss of %s', async (losses, alarms) => {
  const rows = losses.split(' ').map((loss, at) => `${10 * (at + 1)},${1 / (at + 1)},${loss}`);
  const { findings } = await judge({
    ...runOf([30, 50, 70], (step) => ({ w: steady(step) })),
    'run/log.csv': ['step,loss,val_loss', ...rows, ''].join('\n'),
  });
  expect(findings.filter((it) => it.severity !== 'note').map((it) => it.kind)).toEqual(alarms);
});

test('epochs that are stored from 0 and logged from 1 lead back to the right file', async () => {
  const losses = [1.2, 0.6, 0.3, 0.28, 3.7, 50, 252];
  const files = losses.map((_, at) => [
    `run/epoch_${at + 1}.safetensors`,
    safetensorsOf({ w: steady(10 * at) }, { epoch: String(at) }),
  ]);
  const log = ['epoch,loss', ...losses.map((loss, at) => `${at + 1},${loss}`), ''].join('\n');
  expect((await judge({ ...Object.fromEntries(files), 'run/log.csv': log })).lastGood).toBe(3);
});

describe('a whole layer that stands still', () => {
  const kindsOf = async (weightsAt, rates) => {
    const steps = [10, 20, 30, 40, 50, 60];
    const rows = steps.map((step, at) => `${step},${[2, 1, 0.5, 0.4, 0.4, 0.4][at]},${rates[at]}`);
    const log = ['step,loss,lr', ...rows, ''].join('\n');
    const { findings } = await judge({ ...runOf(steps, weightsAt), 'run/log.csv': log });
    return findings.filter((it) => it.severity !== 'note').map((it) => it.kind);
  };
  const layer = (stepOfRow) =>
    Array.from({ length: 8 }, (_, row) =>
      [1, -1, 1, -1].map((value, at) => value + (at * stepOfRow(row)) / 1000),
    );

  test.each([
    ['first', 'a', 'b', []],
    ['last', 'b', 'a', ['stalled']],
  ])('with no harm to the loss is not dead, and as the %s', async (_, still, moving, kinds) => {
    const weightsAt = (step) => {
      const layers = { [still]: layer(() => Math.min(step, 40)), [moving]: layer(() => step) };
      return { 'a.weight': layers.a, [`${still}.bias`]: [1], 'b.weight': layers.b };
    };
    expect(await kindsOf(weightsAt, [1, 1, 1, 1, 1, 1])).toEqual(kinds);
  });

  test('as a head has only classes that never come up', async () => {
    const weightsAt = (step) => ({
      'a.weight': layer(() => step),
      'head.weight': layer((row) => (row === 0 ? step : Math.min(step, 40))),
      'head.bias': [step / 1000 + 1],
    });
    expect(await kindsOf(weightsAt, [1, 1, 1, 1, 1, 1])).toEqual([]);
  });

  test.each([
    [[67, 1.46, 1.9, 1.4, 1.4, 1.39], null],
    [[1.3, 0.9, 1.1, 1.1, 1.1, 1.05], 0],
  ])('and dead, at the losses %j, leaves %s to go back to', async (losses, lastGood) => {
    const weightsAt = (step) => ({
      'a.weight': layer((row) => Math.min(step, row < 2 ? 30 : 20)),
      'a.bias': [1],
      'b.weight': layer(() => step),
    });
    const rows = losses.map((loss, at) => `${10 * (at + 1)},${loss}`);
    const verdict = await judge({
      ...runOf([10, 20, 30, 40, 50, 60], weightsAt),
      'run/log.csv': ['step,loss', ...rows, ''].join('\n'),
    });
    expect(verdict.lastGood).toBe(lastGood);
  });

  test.each([
    [[1, 1, 1, 1, 1, 1], ['dead-units']],
    [[1, 1, 1, 1, 1e-6, 1e-7], []],
  ])('but for a row, at the rates %j', async (rates, kinds) => {
    const weightsAt = (step) => ({
      'a.weight': layer((row) => (row === 0 ? step : Math.min(step, 40))),
      'a.bias': [step / 1000 + 1],
    });
    expect(await kindsOf(weightsAt, rates)).toEqual(kinds);
  });
});
