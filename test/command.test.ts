import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { describe, expect, onTestFinished, test } from 'vitest';
import { version } from '../package.json';
import { writeWeights } from '../bench/weights';
import { ROUTES } from '../src/backend/routes';
import { commandReport, runCommand, startServing } from './support/command';
import { COMMAND, entriesOf, inputOf, ROOT } from './support/fixtures';

const [MODEL] = entriesOf('safetensors-cnn');
const RUN = inputOf('run-healthy');

function scratch() {
  const folder = mkdtempSync(join(tmpdir(), 'ckptscope-'));
  onTestFinished(() => rmSync(folder, { recursive: true }), 120_000);
  return folder;
}

const listed = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' }).sort();

test('--help and --version', async () => {
  expect(await runCommand('report', '--help')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('--with-files'),
  });
  expect(await runCommand('--version')).toEqual({ code: 0, stdout: `${version}\n`, stderr: '' });
});

test.each([
  [[], /Name a file/],
  [['report', '--chek', MODEL], /Unknown option '--chek'/],
  [['report', MODEL, '--out', 'x'], /--out belongs to export/],
  [['report', MODEL, '--fail-on', 'note'], /takes warning or error/],
  [['report', MODEL, '--ignore', 'frozn'], /takes a kind of finding/],
  [['export', MODEL], /needs --out/],
  [['diff', MODEL], /two paths/],
  [[MODEL, '--port', 'x'], /--port takes a number/],
  [['report', 'no\x1b[2Jfile'], /no\\u001b\[2Jfile: there is no such file/],
  [['report', 'gs://bucket/key'], /https address/],
])('%j is refused in one line', async (args, message) => {
  const { code, stdout, stderr } = await runCommand(...args);
  expect([code, stdout]).toEqual([2, '']);
  expect(stderr).toMatch(message);
  expect(stderr).toMatch(/^ckptscope: .*\n$/);
});

test.each([
  ['fault-three-kept', ['--check'], 1],
  ['fault-three-kept', ['--check', '--ignore', 'diverged'], 0],
  ['fault-schedule-lost', ['--check'], 0],
  ['fault-schedule-lost', ['--fail-on', 'warning'], 1],
  ['fault-schedule-lost', ['--fail-on', 'warning', '--ignore', 'schedule-reset'], 0],
])('report on %s with %j exits with %i', async (name, flags, code) => {
  expect((await runCommand('report', inputOf(name), ...flags)).code).toBe(code);
});

describe('a long report on a pipe', () => {
  function start() {
    const path = join(scratch(), 'many.safetensors');
    writeWeights(
      path,
      Array.from({ length: 3000 }, (_, at) => ({ name: `w${at}`, shape: [8] })),
    );
    const child = spawn(process.execPath, [COMMAND, 'report', path]);
    return { child, ended: Promise.all([once(child, 'exit'), text(child.stderr)]) };
  }

  test('is whole for a slow reader', async () => {
    const { child, ended } = start();
    await once(child.stdout, 'readable');
    await sleep(500);
    expect(JSON.parse(await text(child.stdout)).checkpoints[0].tensors).toHaveLength(3000);
    expect(await ended).toEqual([[0, null], '']);
  });

  test('ends quietly when the reader leaves', async () => {
    const { child, ended } = start();
    child.stdout.once('data', () => child.stdout.destroy());
    expect(await ended).toEqual([[0, null], '']);
  });
});

describe('export', () => {
  test('writes again over its own files, takes away its old ones, and leaves all others', async () => {
    const out = scratch();
    writeFileSync(join(out, 'CNAME'), 'mine');
    expect((await runCommand('export', RUN, '--out', out, '--with-files')).code).toBe(0);
    expect(listed(out).filter((path) => path.startsWith('files')).length).toBeGreaterThan(1);
    writeFileSync(join(out, 'assets/mine.js'), 'mine');
    expect((await runCommand('export', MODEL, '--out', out, '--with-values')).code).toBe(0);
    expect(listed(out).filter((path) => /^files|writing/.test(path))).toEqual([]);
    for (const path of ['CNAME', 'assets/mine.js'])
      expect(readFileSync(join(out, path), 'utf8')).toBe('mine');
    expect(await commandReport(join(out, 'summary.ckptscope'))).toEqual(await commandReport(MODEL));
  });

  const obstacles = {
    'a page of somebody else': (out) => writeFileSync(join(out, 'index.html'), 'mine'),
    'its own page, edited since': async (out) => {
      await runCommand('export', MODEL, '--out', out);
      writeFileSync(join(out, 'index.html'), 'mine');
    },
    'a link that leads out of the folder': (out) => symlinkSync(scratch(), join(out, 'assets')),
    'a list that names files outside': (out) =>
      writeFileSync(join(out, '.ckptscope-export.json'), '{"version":1,"files":[["../x","0"]]}'),
  };
  test.each(Object.keys(obstacles))('writes nothing where it finds %s', async (obstacle) => {
    const out = scratch();
    await obstacles[obstacle](out);
    const state = () => [
      listed(out),
      existsSync(join(out, 'index.html')) && readFileSync(join(out, 'index.html'), 'utf8'),
    ];
    const before = state();
    expect(await runCommand('export', RUN, '--out', out)).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/is in the way/),
    });
    expect(state()).toEqual(before);
  });

  test('copies no file that merely lies beside, nor its own earlier output, and keeps a view as text', async () => {
    const run = scratch();
    cpSync(MODEL, join(run, 'model.safetensors'));
    writeFileSync(join(run, 'notes.txt'), 'private');
    const args = [
      'export',
      run,
      '--out',
      join(run, 'site'),
      '--with-files',
      '--view',
      'https://h.test/#tensor="><b>$&',
    ];
    await runCommand(...args);
    expect((await runCommand(...args)).stdout).toMatch(/a site of 1 checkpoint /);
    expect(listed(join(run, 'site/files')).map((path) => path.replace(/^\w+/, ''))).toEqual([
      '',
      '/model.safetensors',
    ]);
    expect(readFileSync(join(run, 'site/index.html'), 'utf8')).toContain(
      'content="tensor=%22%3E%3Cb%3E%24"',
    );
  });
});

describe('installed outside the checkout, it serves the app and reports', () => {
  // What `npm test` sets for its own scripts would point the inner npm at this checkout.
  const env = Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) =>
        !/^(npm_(package|lifecycle|config_local_prefix)|GIT_|NODE_ENV$|VITEST)/.test(name),
    ),
  );
  const run = async (cwd: string, program: string, ...args: string[]) =>
    (await promisify(execFile)(program, args, { cwd, env, maxBuffer: 2 ** 26 })).stdout;

  /** The sources without the build, so that neither way of installing touches the checkout. */
  function copyOfSources() {
    const copy = scratch();
    const leftOut = ['.git', 'node_modules', 'dist', 'build', 'e2e', 'test', 'test-results'];
    for (const name of readdirSync(ROOT))
      if (!leftOut.includes(name)) cpSync(join(ROOT, name), join(copy, name), { recursive: true });
    return copy;
  }

  async function expectWorking(spec: string) {
    const home = join(scratch(), 'a project');
    mkdirSync(home);
    writeFileSync(join(home, 'package.json'), '{}');
    await run(home, 'npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', spec);
    const report = await run(home, 'npx', '--no-install', 'ckptscope', 'report', RUN);
    expect(JSON.parse(report)).toEqual(await commandReport(RUN));
    const { link, stop } = await startServing([RUN], join(home, 'node_modules/.bin/ckptscope'));
    onTestFinished(async () => {
      await stop();
    });
    const script = /<script[^>]* src="([^"]+)"/.exec(await (await fetch(link)).text())[1];
    expect((await fetch(new URL(script, link))).headers.get('content-type')).toMatch(/javascript/);
    const { search } = new URL(link);
    expect((await fetch(new URL(ROUTES.renewal + search, link))).status).toBe(200);
  }

  test("from npm pack's tarball", { timeout: 600_000 }, async () => {
    const copy = copyOfSources();
    symlinkSync(join(ROOT, 'node_modules'), join(copy, 'node_modules'));
    await run(copy, 'npm', 'pack');
    await expectWorking(join(copy, `ckptscope-${version}.tgz`));
  });

  test('from a git URL', { timeout: 600_000 }, async () => {
    const copy = copyOfSources();
    await run(copy, 'git', 'init');
    await run(copy, 'git', 'add', '.');
    await run(
      copy,
      'git',
      '-c',
      'user.name=test',
      '-c',
      'user.email=test@example.com',
      '-c',
      'commit.gpgsign=false',
      'commit',
      '-m',
      'Sources',
    );
    await expectWorking(`git+${pathToFileURL(copy).href}`);
  });
});
