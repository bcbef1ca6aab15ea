import { spawn } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { CACHE_FORMAT } from '../src/engine/cache/shelf';
import { COMMAND } from './support/fixtures';
import { drifted, runOf, writeFiles } from './support/runs';

const SOON = { timeout: 60_000 };

test('watch tells of a new error once, in the terminal and on the standard input of a command', async () => {
  const scratch = mkdtempSync(join(tmpdir(), 'ckptscope-'));
  mkdirSync(join(scratch, 'run'));
  const child = spawn(process.execPath, [COMMAND, 'watch', 'run', '--on-finding', 'cat >> told'], {
    cwd: scratch,
    env: { ...process.env, XDG_CACHE_HOME: scratch },
  });
  onTestFinished(() => {
    child.kill();
    rmSync(scratch, { recursive: true });
  });
  let printed = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (printed += text));
  await expect.poll(() => printed, SOON).toContain('Waiting for the first checkpoint');

  const name = '$(touch obeyed)';
  const write = (...steps) =>
    writeFiles(
      scratch,
      runOf(steps, (step) => ({ [name]: drifted(step < 3 ? step / 100 : NaN) })),
    );
  const told = () =>
    readFileSync(join(scratch, 'told'), 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  write(1, 2, 3);
  await expect.poll(told, SOON).toHaveLength(1);
  expect(told()[0]).toMatchObject({ kind: 'non-finite', severity: 'error', step: 3, tensor: name });
  expect(printed).toMatch(/error: .*NaN/);

  write(4);
  rmSync(join(scratch, 'run', 'step_1.safetensors'));
  writeFiles(
    scratch,
    runOf([5], () => ({ [name]: drifted(NaN), other: [Infinity] })),
  );
  await new Promise((resolve) => setTimeout(resolve, 6000));
  expect(told().filter(({ step }) => step === 3)).toHaveLength(1);
  expect(told().filter(({ step }) => step === 4)).toEqual([]);
  expect(existsSync(join(scratch, 'ckptscope', CACHE_FORMAT))).toBe(true);
  expect(existsSync(join(scratch, 'obeyed'))).toBe(false);
});
