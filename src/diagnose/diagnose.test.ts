import { describe, expect, test } from 'vitest';
import { drifted, runOf, safetensorsOf } from '../../test/support/runs';
import { inputFile, reportOf, scanCase, scanInputs } from '../../test/support/session';
import { changeOf } from '../compare/change';
import { totalsText } from '../compare/summary';
import { NO_MEASUREMENTS } from '../model/measurements';
import { diagnose } from './diagnose';
import { plainText } from '../model/finding';
import { reportJson } from '../exchange/report';

const scanFiles = (files) =>
  scanInputs(Object.entries(files).map(([path, bytes]) => inputFile(path, bytes)));
const textOf = ({ diagnosis }) => diagnosis.verdict.lines.map(plainText).join(' ');
const kindsOf = ({ diagnosis }) =>
  diagnosis.findings.map(({ severity, kind, tensor }) => `${severity} ${kind} ${tensor}`);

const STEPS = [10, 20, 30, 40, 50, 60, 70, 80];
const steady = (step) => drifted(step / 1e4);
const leaping = (step, from = 60) => drifted(step / 1e4 + (step >= from ? 0.5 : 0));

test.each([
  [
    'run-spike-then-nan',
    'error',
    /between step 116 and step 145.*Go back to step 116 \(epoch_4\).*NaN first appears at step 290/,
  ],
  ['run-healthy', 'healthy', /looks healthy/],
  ['run-trainer-gpt2', 'warning', /frozen.*transformer\.wte\.weight/],
  ['odd-trainer-nan-loss', 'error', /Go back to step 6.*NaN from step 10 on/],
  ['run-base-vs-finetuned', 'note', /3 of 6 tensors changed.*1 added, 1 removed, 1 reshaped/],
  ['run-f32-vs-bf16', 'note', /only by rounding f32 to bf16/],
  ['odd-pair-stacked-prefixes', 'note', /paired through “_orig_mod\.” and “module\.”/],
  ['safetensors-cnn', 'healthy', /^Nothing .* is cut off or missing.*No checksum was verified/],
  ['torch-lightning', 'healthy', /^Nothing .* is cut off or missing/],
  ['safetensors-truncated', 'error', /cut short.*3 of its 6/],
  ['odd-safetensors-unknown-dtype', 'note', /1 of 7 tensors could not be checked/],
  ['rust-exec-all-zero', 'error', /docs\/reference\/rust\.md/],
  ['odd-lora-untrained', 'warning', /changes nothing/],
])('the verdict on %s', async (name, severity, words) => {
  const snapshot = await scanCase(name);
  expect(textOf(snapshot)).toMatch(words);
  expect(snapshot.diagnosis.verdict).toMatchObject({ severity, provisional: false });
});

test('a spoiled run has one group for each cause, marks, and lands on its jump', async () => {
  const { diagnosis, catalog } = await scanCase('run-spike-then-nan');
  const { checkpoints } = catalog.runs[0];
  expect(diagnosis.groups.map(({ findings }) => findings[0].kind)).toEqual([
    'diverged',
    'non-finite',
    'non-finite-loss',
    'jump',
    'dead-units',
  ]);
  expect(structuredClone(diagnosis.findings)[1].message).toMatch(/holds 1,536 NaN at step 290/);
  const marks = Object.fromEntries(
    checkpoints.map(({ id, step }) => [step, diagnosis.marks.get(id)?.text]),
  );
  expect(marks).toMatchObject({
    87: undefined,
    116: 'last good',
    145: 'diverged',
    261: 'last finite',
    290: 'NaN',
  });
  expect(diagnosis.verdict.target).toMatchObject({
    checkpoint: checkpoints[4].id,
    evidence: 'change',
  });
});

describe('a jump', () => {
  const jumpsOf = async (steps, weightsAt) =>
    kindsOf(await scanFiles(runOf(steps, weightsAt))).filter((text) => text.includes('jump'));

  test('needs three earlier intervals', async () => {
    expect(await jumpsOf(STEPS, (step) => ({ w: leaping(step, 40) }))).toEqual([]);
    expect(await jumpsOf(STEPS, (step) => ({ w: leaping(step, 50) }))).toEqual(['warning jump w']);
  });

  test('is allowed more over more steps, and no less over fewer', async () => {
    expect(await jumpsOf([10, 20, 30, 40, 1000], (step) => ({ w: steady(step) }))).toEqual([]);
    const moves = (step) => ({ w: drifted(Math.ceil(step / 100) / 1e3) });
    expect(await jumpsOf([100, 200, 300, 400, 401], moves)).toEqual([]);
  });

  test('in optimizer state alone is a note', async () => {
    const weightsAt = (step) => ({ w: steady(step), 'w.exp_avg': leaping(step) });
    expect(await jumpsOf(STEPS, weightsAt)).toEqual(['note jump w.exp_avg']);
  });
});

test('infinities that belong there raise no alarm', async () => {
  const weightsAt = (step) => ({
    'fc.weight': steady(step),
    'attn.causal': [
      [0, -Infinity],
      [0, 0],
    ],
    'observer.min_val': [step === 10 ? Infinity : -1 - step / 1e4],
    limits: [1, Infinity],
  });
  const snapshot = await scanFiles(runOf(STEPS, weightsAt));
  expect(snapshot.diagnosis.groups.map(({ severity }) => severity)).toEqual(['note', 'note']);
  expect(kindsOf(snapshot).filter((text) => text.includes('non-finite'))).toHaveLength(3);
  expect(snapshot.diagnosis.verdict.severity).toBe('healthy');
});

test('a mask that later holds NaN is one error, found where it first held Inf', async () => {
  const snapshot = await scanFiles(
    runOf([1, 2, 3], (step) => ({ mask: [step < 3 ? 0 : NaN, -Infinity] })),
  );
  expect(reportOf(snapshot).findings).toMatchObject([{ severity: 'error', checkpoint: 0 }]);
  expect(textOf(snapshot)).toMatch(/NaN first appears at step 3.*Go back to step 2/);
});

test('optimizer state that goes first is named as that', async () => {
  const weightsAt = (step) => ({
    w: step < 70 ? steady(step) : [NaN, 1, 1, 1],
    'w.exp_avg_sq': step < 60 ? steady(step) : [Infinity, 1, 1, 1],
  });
  expect(textOf(await scanFiles(runOf(STEPS, weightsAt)))).toMatch(
    /Inf first appears at step 60.*optimizer state; the weights follow at step 70.*Go back to step 50/,
  );
});

test('two runs are told apart, with the step at which they part', async () => {
  const snapshot = await scanFiles({
    ...runOf(STEPS, (step) => ({ a: steady(step), b: leaping(step) }), 'failed'),
    ...runOf(STEPS, (step) => ({ a: steady(step), b: steady(step) }), 'good'),
  });
  expect(textOf(snapshot)).toMatch(
    /^failed: b moved.*parts from good at step 60, .*most in b\. At step 50 .* identical\..* good: This run looks healthy/,
  );
  expect(reportOf(snapshot).deltas.map(({ from }) => from)).not.toContain(STEPS.length - 1);
});

describe('health is not claimed', () => {
  const healthy = runOf(STEPS, (step) => ({ w: steady(step) }));

  function diagnoseWith(snapshot, keeps, complete, failures = new Map()) {
    const ids = snapshot.catalog.runs[0].checkpoints
      .filter(keeps)
      .flatMap(({ tensors }) => tensors.map(({ id }) => id));
    const statistics = new Map(ids.map((id) => [id, snapshot.measurements.statistics.get(id)]));
    const measurements = { ...NO_MEASUREMENTS, statistics, failures };
    return { diagnosis: diagnose({ ...snapshot, measurements, complete }) };
  }

  test('before the values are read', async () => {
    const partial = diagnoseWith(await scanFiles(healthy), () => false, false);
    expect(partial.diagnosis.verdict).toMatchObject({ severity: 'note', provisional: true });
    expect(textOf(partial)).toMatch(/not been read yet/);
  });

  test('for values that failed to read', async () => {
    const snapshot = await scanFiles(healthy);
    const failures = new Map([
      [snapshot.catalog.runs[0].checkpoints[0].tensors[0].id, 'It was deleted.'],
    ]);
    const partial = diagnoseWith(snapshot, ({ step }) => step > 10, true, failures);
    expect(partial.diagnosis.verdict.severity).toBe('warning');
    expect(textOf(partial)).toMatch(/1 of 8 tensors could not be checked.*It was deleted/);
  });

  test('for the checkpoints that a bisection has passed over', async () => {
    const snapshot = await scanFiles(
      runOf(STEPS, (step) => ({ w: step < 60 ? steady(step) : [NaN, 1, 1, 1] })),
    );
    expect(textOf(diagnoseWith(snapshot, ({ step }) => step % 40 === 0, false))).toMatch(
      /NaN is found at step 80.*Go back to step 70, though not all of it was read/,
    );
  });

  test('for a checkpoint of which only the suspects were read', async () => {
    const snapshot = await scanFiles(
      runOf([1, 2, 3], (step) => ({ a: [step < 3 ? 1 : NaN], b: [step] })),
    );
    const statistics = new Map(snapshot.measurements.statistics);
    for (const { tensors } of snapshot.catalog.runs[0].checkpoints)
      statistics.delete(tensors[1].id);
    const measurements = { ...snapshot.measurements, statistics };
    expect(textOf({ diagnosis: diagnose({ ...snapshot, measurements, complete: false }) })).toMatch(
      /NaN is found at step 3, in a .*step 2, though not all of it was read/,
    );
  });

  test('beside a refused file', async () => {
    const snapshot = await scanFiles({ ...healthy, 'run/step_90.safetensors': new Uint8Array() });
    expect(snapshot.diagnosis.verdict.severity).toBe('warning');
    expect(textOf(snapshot)).toMatch(
      /^1 file could not be opened: .* in the checkpoints that opened.* The last sound checkpoint is step 80\./,
    );
  });

  test('beside a last save that is cut short, and the file before it is named', async () => {
    const epoch = (at) => safetensorsOf({ w: steady(at) }, { step: String(29 * at) });
    const snapshot = await scanFiles({
      'epoch_1.safetensors': epoch(1),
      'epoch_2.safetensors': epoch(2),
      'epoch_3.safetensors': epoch(3).slice(0, -4),
    });
    expect(textOf(snapshot)).toContain('Go back to step 58 (epoch_2).');
    expect(textOf(snapshot)).not.toContain('healthy');
  });
});

test('a NaN loss is an error though every weight is finite', async () => {
  const snapshot = await scanFiles({
    'step_1.safetensors': safetensorsOf({ w: steady(1) }, { loss: '0.5' }),
    'step_2.safetensors': safetensorsOf({ w: steady(2) }, { loss: 'NaN' }),
  });
  expect(reportOf(snapshot).findings).toMatchObject([
    { kind: 'non-finite-loss', severity: 'error', checkpoint: 1 },
  ]);
});

test('an adapter that starts at zero and then trains is only noted', async () => {
  const weightsAt = (step) => ({
    'q.weight': steady(0),
    'q.lora_A.weight': steady(step),
    'q.lora_B.weight': [(step - 10) / 1e3],
  });
  const snapshot = await scanFiles(runOf([10, 20, 30], weightsAt));
  expect(kindsOf(snapshot).sort()).toEqual([
    'note frozen q.weight',
    'note untrained-adapter q.lora_B.weight',
  ]);
  expect(textOf(snapshot)).not.toMatch(/adapter|frozen/);
});

test('a recorded delta is held against the measured one', async () => {
  const delta = { from_version: 1, to_version: 2, changed_tensors: ['a', 'b'], delta_bytes: 32 };
  const snapshot = await scanFiles({
    ...runOf([1, 2], (step) => ({ a: steady(step), b: steady(0) })),
    'run/deltas.json': JSON.stringify([delta]),
  });
  expect(reportOf(snapshot).findings).toMatchObject([
    { kind: 'delta-mismatch', checkpoint: 1, tensor: 'b' },
    { kind: 'changed', severity: 'note' },
  ]);
});

test('the report spells out what JSON cannot hold, and keeps control characters as text', async () => {
  const snapshot = await scanFiles({
    'a.safetensors': safetensorsOf({ 'w\u009b': [NaN, Infinity, -Infinity, 1] }),
  });
  expect(reportJson(snapshot, snapshot.diagnosis)).not.toContain('\u009b');
  expect(reportOf(snapshot).checkpoints[0]).toMatchObject({
    step: null,
    loss: null,
    devices: null,
    graph: null,
    resume: null,
    tensors: [{ name: 'w\u009b', head: ['NaN', 'Infinity', '-Infinity', 1], min: 1, std: 0 }],
  });
});

test.each([
  [{ a: [NaN, Infinity, -Infinity, 1] }, 'NaN is found in a (1 of its 4 values, beside 2 Inf).'],
  [
    { a: [NaN, Infinity, -Infinity, 1], b: [NaN, 1] },
    'NaN is found in all 2 tensors: b (50%) and a (25%). They also hold 2 Inf.',
  ],
  [
    { 'a.weight': [NaN, Infinity, 1, 1], 'b.weight': [Infinity, 1, 1, 1] },
    'NaN or Inf is found in all 2 tensors: a.weight (50%) and b.weight (25%).',
  ],
])('the figures count what the headline names: %#', async (tensors, text) => {
  expect(textOf(await scanFiles({ 'a.safetensors': safetensorsOf(tensors) }))).toBe(text);
});

test('a total is called partial while a tensor is unmeasured', async () => {
  const { catalog, measurements } = await scanFiles(
    runOf([1, 2], (step) => ({ a: [step], b: [step] })),
  );
  const [before, after] = catalog.runs[0].checkpoints.map(({ tensors }) => tensors);
  const changeAt = (at, known) => changeOf(before[at], after[at], known);
  const [first, unmeasured] = [changeAt(0, measurements), { ...measurements, deltas: new Map() }];
  expect(totalsText([first, changeAt(1, measurements)])).toMatch(/of the weights is 1\.$/);
  expect(totalsText([first, changeAt(1, unmeasured)])).toMatch(/measured so far is 1\.$/);
});
