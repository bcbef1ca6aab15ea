import {
  appendFileSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { entriesOf, inputOf } from '../../test/support/fixtures';
import { localPool } from '../../test/support/session';
import { Session } from '../engine/session';
import { checkpointsOf } from '../model/checkpoint';
import { filesAt } from './files';
import { PATIENCE_MS, QUIET_MS, Watcher } from './watcher';

const WEIGHTS = readFileSync(entriesOf('safetensors-cnn')[0]);
const OPTIMIZER = readFileSync(entriesOf('torch-state-dict')[0]);

async function watched(first: string) {
  const folder = mkdtempSync(join(tmpdir(), 'ckptscope-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  function write(path: string, bytes: Uint8Array = WEIGHTS) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), bytes);
  }
  write(first);
  const session = new Session(localPool());
  await session.open(await filesAt([folder]));
  await session.scan();
  const watcher = new Watcher(session);
  let nowMs = 0;
  /** Looks now and again after that long, and gives the steps that are shown. */
  async function stepsAfter(milliseconds: number) {
    await watcher.look(await filesAt([folder]), nowMs);
    await watcher.look(await filesAt([folder]), (nowMs += milliseconds));
    const { catalog } = await session.scan();
    return checkpointsOf(catalog).map(({ step, gone }) => (gone ? `${step} gone` : step));
  }
  return { folder, write, session, stepsAfter };
}

test('a new file joins once it is quiet, and a deleted one stays as gone', async () => {
  const { folder, write, stepsAfter } = await watched('step_1.safetensors');
  write('step_2.safetensors');
  expect(await stepsAfter(QUIET_MS / 2)).toEqual([1]);
  expect(await stepsAfter(QUIET_MS / 2)).toEqual([1, 2]);
  rmSync(join(folder, 'step_1.safetensors'));
  expect(await stepsAfter(0)).toEqual(['1 gone', 2]);
  write('step_1.safetensors');
  expect(await stepsAfter(QUIET_MS)).toEqual([1, 2]);
});

test('the file of a writer that stalls is held back until it is whole', async () => {
  const { write, session, stepsAfter } = await watched('step_1.safetensors');
  for (const length of [0, 20, WEIGHTS.length - 100]) {
    write('step_2.safetensors', WEIGHTS.subarray(0, length));
    expect(await stepsAfter(10 * QUIET_MS)).toEqual([1]);
    expect(session.snapshot.catalog.errors).toEqual([]);
  }
  write('step_2.safetensors');
  expect(await stepsAfter(QUIET_MS)).toEqual([1, 2]);
});

test('the file of a writer that died is shown in the end, as damaged', async () => {
  const { write, session, stepsAfter } = await watched('step_1.safetensors');
  write('step_2.safetensors', WEIGHTS.subarray(0, -100));
  expect(await stepsAfter(PATIENCE_MS)).toEqual([1, 2]);
  expect(checkpointsOf(session.snapshot.catalog)[1].problems[0].kind).toBe('truncated');
});

test('a folder waits for the last of its files', async () => {
  const { write, stepsAfter } = await watched('checkpoint-1/model.safetensors');
  write('checkpoint-2/model.safetensors');
  await stepsAfter(QUIET_MS / 2);
  write('checkpoint-2/optimizer.pt', OPTIMIZER.subarray(0, 1000));
  expect(await stepsAfter(QUIET_MS / 2)).toEqual([1]);
  expect(await stepsAfter(QUIET_MS)).toEqual([1]);
  write('checkpoint-2/optimizer.pt', OPTIMIZER);
  expect(await stepsAfter(QUIET_MS)).toEqual([1, 2]);
});

test('a temporary name waits for its renaming, and nothing changes while nothing happens', async () => {
  const { folder, write, session, stepsAfter } = await watched('step_1.safetensors');
  const { catalog } = session.snapshot;
  write('step_2.safetensors.tmp');
  await stepsAfter(10 * QUIET_MS);
  expect(session.snapshot.catalog).toBe(catalog);
  renameSync(join(folder, 'step_2.safetensors.tmp'), join(folder, 'step_2.safetensors'));
  expect(await stepsAfter(QUIET_MS)).toEqual([1, 2]);
});

test('a deleted folder keeps its measurements, and one that lost a file is only that', async () => {
  const { folder, write, session, stepsAfter } = await watched('checkpoint-1/model.safetensors');
  for (const step of [1, 2]) write(`checkpoint-${step}/optimizer.pt`, OPTIMIZER);
  write('checkpoint-2/model.safetensors');
  await stepsAfter(QUIET_MS);
  const [first] = checkpointsOf(session.snapshot.catalog);
  rmSync(join(folder, 'checkpoint-1'), { recursive: true });
  rmSync(join(folder, 'checkpoint-2/optimizer.pt'));
  expect(await stepsAfter(0)).toEqual(['1 gone', 2]);
  const { measurements, catalog } = session.snapshot;
  expect(first.tensors.filter(({ id }) => !measurements.statistics.has(id))).toEqual([]);
  expect(checkpointsOf(catalog).map(({ files }) => files.length)).toEqual([2, 1]);
});

test.each(['fault-replicas-differ', 'fault-before-the-blow', 'run-spike-then-nan'])(
  'what was found in %s stays when its early checkpoints are deleted',
  async (name) => {
    const session = new Session(localPool());
    await session.open(await filesAt([inputOf(name)]));
    const findings = async () =>
      (await session.scan()).diagnosis.findings.map((finding) => ({
        ...finding,
        message: undefined,
      }));
    const before = await findings();
    const early = checkpointsOf(session.snapshot.catalog).slice(0, -1);
    const deleted = early.flatMap(({ files }) => files);
    await session.update({ arrivals: [], young: [], renamed: [], deleted });
    expect(before.length).toBeGreaterThan(0);
    expect(await findings()).toEqual(before);
  },
);

test('a renamed checkpoint is not listed twice', async () => {
  const { folder, stepsAfter } = await watched('step_1.safetensors');
  renameSync(join(folder, 'step_1.safetensors'), join(folder, 'step_7.safetensors'));
  expect(await stepsAfter(QUIET_MS)).toEqual([7]);
});

test('a checkpoint that is being rewritten stays listed meanwhile', async () => {
  const { write, session, stepsAfter } = await watched('step_1.safetensors');
  const { catalog } = session.snapshot;
  write('step_1.safetensors', WEIGHTS.subarray(0, 20));
  await stepsAfter(10 * QUIET_MS);
  expect(session.snapshot.catalog).toBe(catalog);
});

test('checkpoints that come faster than the quiet time are listed all the same', async () => {
  const { write, stepsAfter } = await watched('step_0.safetensors');
  let steps;
  for (const step of [1, 2, 3]) {
    write(`new/step_${step}.safetensors`);
    steps = await stepsAfter(0.75 * QUIET_MS);
  }
  expect(steps.toSorted()).toEqual([0, 1, 2]);
});

test('a log that never rests is followed, with no new scan', async () => {
  const { folder, session, stepsAfter } = await watched('step_1.safetensors');
  for (const step of [1, 2, 3]) {
    appendFileSync(join(folder, 'metrics.jsonl'), `{"step": ${step}, "loss": ${1 / step}}\n`);
    await stepsAfter(0);
  }
  const completes = [];
  session.subscribe(({ complete }) => completes.push(complete));
  appendFileSync(join(folder, 'metrics.jsonl'), '{"step": 4, "loss": 0.2}\n{"step": 5, "lo');
  await stepsAfter(0);
  expect([...session.snapshot.catalog.runs[0].series[0].steps]).toEqual([1, 2, 3, 4]);
  expect(completes).not.toContain(false);
});
