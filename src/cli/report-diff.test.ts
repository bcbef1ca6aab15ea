import { afterEach, describe, expect, test, vi } from 'vitest';
import { inputOf } from '../../test/support/fixtures';
import { drifted, runOf, safetensorsOf } from '../../test/support/runs';
import { inputFile, localPool } from '../../test/support/session';
import { Session } from '../engine/session';
import { NO_MEASUREMENTS } from '../model/measurements';
import { runDiff } from './diff';
import { diffLines } from './diff-text';
import { filesAt } from './files';
import { runReport } from './report';

afterEach(() => vi.restoreAllMocks());

async function captured(run) {
  let output = '';
  vi.spyOn(process.stdout, 'write').mockImplementation((text, written) => {
    output += text;
    written?.();
    return true;
  });
  vi.spyOn(process.stderr, 'write').mockImplementation(() => true);
  return { code: await run(new Session(localPool())), output };
}

const inputsOf = (files) => Object.entries(files).map(([path, bytes]) => inputFile(path, bytes));
const model = (weights) => ({ 'model.safetensors': safetensorsOf(weights) });

describe('diff', () => {
  const diff = (a, b, options = {}) =>
    captured((session) =>
      runDiff(
        session,
        [
          { name: 'A', files: inputsOf(a) },
          { name: 'B', files: inputsOf(b) },
        ],
        options,
      ),
    );

  test('--json gives the report of both sides, and each difference under the tolerance', async () => {
    const { code, output } = await diff(
      model({ same: [1], near: [1000], moved: [1], old: [1] }),
      model({ same: [1], near: [1001], moved: [3], new: [1, 2] }),
      { json: true, tolerance: '1%' },
    );
    const { checkpoints, deltas, diff: found } = JSON.parse(output);
    expect([code, found.same, deltas.length]).toEqual([1, false, 1]);
    expect(checkpoints.map(({ files }) => files)).toEqual([
      ['model.safetensors'],
      ['model.safetensors'],
    ]);
    const [{ from, to, tensors }] = found.comparisons;
    expect([from, to]).toEqual([0, 1]);
    expect(Object.fromEntries(tensors.map((it) => [it.name, [it.status, it.maxAbs]]))).toEqual({
      near: ['close', 1],
      moved: ['changed', 2],
      old: ['removed', null],
      new: ['added', null],
    });
  });

  test('--json compares two runs at equal steps', async () => {
    const run = (steps) => runOf(steps, (step) => ({ w: drifted(step / 100) }));
    const { diff: found } = JSON.parse(
      (await diff(run([1, 2]), run([2, 3]), { json: true })).output,
    );
    expect(found).toMatchObject({
      comparisons: [{ from: 1, to: 2, tensors: [] }],
      unmatched: [0, 3],
    });
  });

  test('exits 0 for equal values under one file name, through wrappers', async () => {
    const { code, output } = await diff(
      model({ w: [1, NaN, 0] }),
      model({ 'module.w': [1, NaN, -0] }),
    );
    expect([code, output]).toEqual([
      0,
      '--- A\n+++ B\nNames were paired through module.\nTensors: 1 identical\n',
    ]);
  });

  test('lists each kind of change from A to B, whatever their steps', async () => {
    const { code, output } = await diff(
      { 'step_9.safetensors': safetensorsOf({ w: drifted(0), gone: [1], grown: [1] }) },
      { 'step_1.safetensors': safetensorsOf({ w: drifted(1), fresh: [1], grown: [1, 2] }) },
    );
    expect(code).toBe(1);
    expect(output).toMatch(
      /changed +w +scaled by 2, relative L2 1,.*\nreshaped +grown +f32 1 -> f32 2.*\nremoved +gone.*\nadded +fresh/,
    );
  });

  test('a tolerance passes rounding, but no wild value and no NaN', async () => {
    const ones = Array.from({ length: 10_000 }, () => 1);
    const codeFor = async (w) =>
      (await diff(model({ w: ones }), model({ w }), { tolerance: '1%' })).code;
    expect(await codeFor(ones.map(() => 1.005))).toBe(0);
    expect(await codeFor(ones.map(() => 1.02))).toBe(1);
    expect(await codeFor(ones.with(5, 1.5))).toBe(1);
    expect(await codeFor(ones.with(5, NaN))).toBe(1);
  });

  test('a rename rule pairs other names', async () => {
    expect(
      (await diff(model({ 'a.w': [1] }), model({ 'b.w': [1] }), { rename: ['a.=b.'] })).code,
    ).toBe(0);
  });

  test('two runs compare at equal steps', async () => {
    const { code, output } = await diff(
      runOf([1, 2, 3], () => ({ w: [1] })),
      runOf([1, 2], (step) => ({ w: [step] })),
    );
    expect(code).toBe(1);
    expect(output).toMatch(
      /B \(step 1\)\nTensors: 1 identical.*B \(step 2\)\nchanged.*Only in A \(step 3\)/s,
    );
  });

  test('what cannot be read is trouble', async () => {
    const whole = model({ w: [1, 2, 3] });
    const cut = { 'model.safetensors': whole['model.safetensors'].subarray(0, -4) };
    expect((await diff(whole, cut)).code).toBe(2);
    await expect(diff(whole, { 'model.pt': '' })).rejects.toThrow(/^B: model\.pt: .*empty/);
    await expect(diff(whole, whole, { tolerance: 'tiny' })).rejects.toThrow(/--tolerance/);
  });

  test('names that mostly do not pair point to --rename', async () => {
    const { output } = await diff(model({ 'a.w': [1] }), model({ 'b.w': [1] }));
    expect(output).toContain('--rename FROM=TO');
  });

  test('optimizer state goes by the name of its parameter', () => {
    const after = {
      name: 'state/0/exp_avg',
      alias: 'state/fc.bias/exp_avg',
      dtype: 'f32',
      shape: [],
    };
    const [line] = diffLines([{ name: after.name, kind: 'added', after }], NO_MEASUREMENTS);
    expect(line).toContain(after.alias);
  });

  test('an escape in a name stays text', async () => {
    const { output } = await diff(model({ w: [1] }), model({ '\u001b[2J\n': [1] }));
    expect(output).toContain('added     \\u001b[2J\\u000a');
  });
});

describe('report', () => {
  const report = (name, options) =>
    captured(async (session) => {
      await session.open(await filesAt([inputOf(name)]));
      return runReport(session, options);
    });

  test.each([
    ['run-healthy', 0],
    ['run-trainer-gpt2', 0],
    ['run-spike-then-nan', 1],
    ['bad-lfs-pointer', 1],
  ])('--check on %s exits %i', async (name, code) => {
    expect((await report(name, { check: true })).code).toBe(code);
  });

  test('a refused file is only listed without --check', async () => {
    const { code, output } = await report('bad-lfs-pointer', {});
    expect([code, JSON.parse(output).errors.length]).toEqual([0, 1]);
  });

  test('--text gives the verdict, then the grouped findings', async () => {
    const { output } = await report('run-spike-then-nan', { text: true });
    expect(output).toMatch(
      /^12 checkpoints.*\n\nThe loss left.*NaN first appears at step 290.*\nerror: NaN in 6 tensors/s,
    );
  });
});
