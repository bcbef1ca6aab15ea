import { mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { entriesOf } from '../../test/support/fixtures';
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
  const watcher = new Watcher(session, session.snapshot.inputs);
  let nowMs = 0;
  /** Looks now and again after that long, and gives the steps that are shown. */
  async function stepsAfter(milliseconds: number) {
    await watcher.look(await filesAt([folder]), nowMs);
    await watcher.look(await filesAt([folder]), (nowMs += milliseconds));
    return checkpointsOf(watcher.catalog).map(({ step }) => step);
  }
  return { folder, write, watcher, stepsAfter };
}

test('a new file joins once it is quiet, and a deleted one leaves', async () => {
  const { folder, write, stepsAfter } = await watched('step_1.safetensors');
  write('step_2.safetensors');
  expect(await stepsAfter(QUIET_MS / 2)).toEqual([1]);
  expect(await stepsAfter(QUIET_MS / 2)).toEqual([1, 2]);
  rmSync(join(folder, 'step_1.safetensors'));
  expect(await stepsAfter(0)).toEqual([2]);
});

test('the file of a writer that stalls is held back until it is whole', async () => {
  const { write, watcher, stepsAfter } = await watched('step_1.safetensors');
  for (const length of [0, 20, WEIGHTS.length - 100]) {
    write('step_2.safetensors', WEIGHTS.subarray(0, length));
    expect(await stepsAfter(10 * QUIET_MS)).toEqual([1]);
    expect(watcher.catalog.errors).toEqual([]);
  }
  write('step_2.safetensors');
  expect(await stepsAfter(QUIET_MS)).toEqual([1, 2]);
});

test('the file of a writer that died is shown in the end, as damaged', async () => {
  const { write, watcher, stepsAfter } = await watched('step_1.safetensors');
  write('step_2.safetensors', WEIGHTS.subarray(0, -100));
  expect(await stepsAfter(PATIENCE_MS)).toEqual([1, 2]);
  expect(checkpointsOf(watcher.catalog)[1].problems[0].kind).toBe('truncated');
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
  const { folder, write, watcher, stepsAfter } = await watched('step_1.safetensors');
  const { catalog } = watcher;
  write('step_2.safetensors.tmp');
  await stepsAfter(10 * QUIET_MS);
  expect(watcher.catalog).toBe(catalog);
  renameSync(join(folder, 'step_2.safetensors.tmp'), join(folder, 'step_2.safetensors'));
  expect(await stepsAfter(QUIET_MS)).toEqual([1, 2]);
});
