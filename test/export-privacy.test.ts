import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { commandReport, runCommand } from './support/command';
import { COMMAND, entriesOf } from './support/fixtures';
import { SECRET, USER, writeLeakyCheckpoint } from './support/secrets';
import { safetensors, writeSparse } from './support/writers';

const [MODEL] = entriesOf('safetensors-cnn');

function scratch() {
  const folder = mkdtempSync(join(tmpdir(), 'ckptscope-'));
  onTestFinished(() => rmSync(folder, { recursive: true }), 120_000);
  return folder;
}

const listed = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' }).sort();

const allIn = (folder: string) =>
  listed(folder)
    .map((path) => join(folder, path))
    .filter((path) => statSync(path).isFile())
    .map((path) => readFileSync(path, 'latin1'))
    .join();

const PRIVATE = new RegExp(`${SECRET}|${USER}`);

describe('a checkpoint that holds secrets', () => {
  test('gives a site without them, which says what it holds and what it left out', async () => {
    const out = scratch();
    const view = `tensor=best//home/${USER}/a.ckpt`;
    const { stdout, stderr } = await runCommand(
      'export',
      writeLeakyCheckpoint(scratch()),
      '--out',
      out,
      '--view',
      view,
    );
    expect(stderr).toBe('');
    expect(PRIVATE.test(allIn(out) + stdout)).toBe(false);
    expect(readFileSync(join(out, 'summary.ckptscope'), 'latin1')).toContain('pad_token_id');
    for (const told of [
      'hub_token',
      'use_auth_token',
      'a password in a URL',
      'home folder',
      'no weights',
    ])
      expect(stdout).toContain(told);
    const { findings, checkpoints } = await commandReport(join(out, 'summary.ckptscope'));
    expect(checkpoints[0].tensors.map(({ name }) => name)).toContain('best/~/a.ckpt');
    expect(findings.map(({ tensor }) => tensor)).toContain('best/~/a.ckpt');
  });

  test.each([[[]], [['--text']], [['--markdown']]])(
    'gives a report without them: %j',
    async (flags) => {
      const { stdout } = await runCommand('report', writeLeakyCheckpoint(scratch()), ...flags);
      expect(stdout).not.toMatch(PRIVATE);
      expect(stdout).toMatch(/fc\.weight[^]*the home folder in paths/);
    },
  );

  test('is copied only when the user says to go on', async () => {
    const out = join(scratch(), 'site');
    const args = ['export', writeLeakyCheckpoint(scratch()), '--out', out, '--with-files'];
    const { code, stderr } = await runCommand(...args);
    expect([code, existsSync(out)]).toEqual([2, false]);
    expect(stderr).toMatch(
      /config\.json \(use_auth_token[^]*model\.safetensors[^]*training_args\.bin \(hub_token/,
    );
    expect(stderr).not.toContain(SECRET);
    expect((await runCommand(...args, '--allow-credentials')).code).toBe(0);
    expect(allIn(join(out, 'files'))).toContain(SECRET);
    expect(readFileSync(join(out, 'summary.ckptscope'), 'latin1')).not.toMatch(PRIVATE);
  });
});

describe('an export that does not finish', () => {
  async function overEarlierSite() {
    const parent = scratch();
    const [out, large] = [join(parent, 'site'), join(scratch(), 'large.safetensors')];
    await runCommand('export', MODEL, '--out', out);
    writeSparse(large, safetensors([{ name: 'w', count: 2 ** 25, head: [1] }]));
    const args = [COMMAND, 'export', large, '--out', out, '--with-files'];
    return { parent, out, args, before: listed(out) };
  }

  async function interrupt(parent: string, args: string[], signal: NodeJS.Signals) {
    const child = spawn(process.execPath, args);
    const ended = once(child, 'exit');
    await vi.waitUntil(() => readdirSync(parent).length > 1, { interval: 1, timeout: 100_000 });
    child.kill(signal);
    expect(await ended).toEqual([null, signal]);
  }

  test('is removed on a signal', async () => {
    const { parent, out, args, before } = await overEarlierSite();
    await interrupt(parent, args, 'SIGINT');
    expect([readdirSync(parent), listed(out)]).toEqual([['site'], before]);
  });

  test('lies outside the site when it is killed, and the next export sweeps it', async () => {
    const { parent, out, args, before } = await overEarlierSite();
    await interrupt(parent, args, 'SIGKILL');
    expect(listed(out)).toEqual(before);
    mkdirSync(join(out, '.ckptscope-writing-abc123'));
    await runCommand('export', MODEL, '--out', out);
    expect([readdirSync(parent), listed(out)]).toEqual([['site'], before]);
  });

  test('for lack of room names the folder, and leaves the earlier site', async () => {
    const { parent, out, args, before } = await overEarlierSite();
    const limited = 'trap "" XFSZ; ulimit -f 20000; exec "$@"';
    const child = spawn('sh', ['-c', limited, 'sh', process.execPath, ...args]);
    const [[code], stderr] = await Promise.all([once(child, 'exit'), text(child.stderr)]);
    expect([code, readdirSync(parent), listed(out)]).toEqual([2, ['site'], before]);
    expect(stderr).toContain(`${out}: `);
    expect(stderr).toMatch(/earlier site is intact/);
  });
});
