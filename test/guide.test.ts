// Runs the commands and snippets of the guide and the README as they are written, and holds the manual to its links.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { hostname, tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { httpTransport } from '../src/backend/http-transport';
import { SECRET } from '../src/backend/routes';
import { decode, encode } from '../src/encodings/packed';
import { hasModules, python } from './python/python';
import { hasSlurm, hasSshd, runWithSlurm, startSshd } from './support/cluster';
import { commandReport } from './support/command';
import { COMMAND, inputOf, ROOT } from './support/fixtures';

const SOON = { timeout: 60_000 };
const DOCS = join(ROOT, 'docs');
const pages = readdirSync(DOCS, { recursive: true, encoding: 'utf8' }).filter((it) =>
  it.endsWith('.md'),
);
const textOf = (page: string) => readFileSync(join(DOCS, page), 'utf8');

const blocksIn = (page: string) =>
  [...textOf(page).matchAll(/^ *```(\w*)\n(.*?)```/gms)].map(([, language, code]) => ({
    language,
    code: code!,
  }));
const guide = pages.filter((page) => page.startsWith('guide')).flatMap(blocksIn);
const readme = blocksIn('../README.md');
const blocksOf = (wanted: string, blocks = guide) =>
  blocks.flatMap(({ language, code }) => (language === wanted ? code : []));

test('every block of the guide and the README is of a kind that is run here', () => {
  expect(new Set(guide.map(({ language }) => language))).toEqual(new Set(['sh', 'bash', 'python']));
  expect(new Set(readme.map(({ language }) => language))).toEqual(new Set(['sh', 'python']));
  expect(blocksOf('bash')).toHaveLength(1);
  // The tests of the package install it; `npm test` is this very run.
  expect(lines.filter((line) => line.startsWith('npm')).map((it) => it.split(/ +#/)[0])).toEqual([
    'npm start',
    'npm test',
    'npm install && npm link',
  ]);
});

const cwd = mkdtempSync(join(tmpdir(), 'ckptscope-guide-'));
afterAll(() => rmSync(cwd, { recursive: true }));
const FOLDERS = {
  run: join(ROOT, 'public/examples/spoiled-run'),
  'public/examples': join(ROOT, 'public/examples'),
  tuned: join(inputOf('adapter-rslora'), 'merged'),
  original: join(inputOf('convert-qwen2-f16'), 'base'),
  converted: join(inputOf('convert-qwen2-f16'), 'right'),
  ...Object.fromEntries(
    ['base', 'lora', 'merged'].map((name) => [name, join(inputOf('adapter-rslora'), name)]),
  ),
};
for (const [name, source] of Object.entries(FOLDERS))
  cpSync(source, join(cwd, name), { recursive: true });
mkdirSync(join(cwd, 'bin'));
writeFileSync(
  join(cwd, 'bin/ckptscope'),
  `#!/bin/sh\nexec "${process.execPath}" "${COMMAND}" "$@"\n`,
);
chmodSync(join(cwd, 'bin/ckptscope'), 0o755);
const env = {
  ...process.env,
  PATH: join(cwd, 'bin') + delimiter + process.env.PATH,
  XDG_STATE_HOME: join(cwd, 'state'),
  XDG_CACHE_HOME: join(cwd, 'cache'),
};

const lines = blocksOf('sh', [...guide, ...readme]).flatMap((code) => code.trim().split('\n'));
const keepsRunning = (line: string) => /# (keeps running|serves)/.test(line);
const lineOf = (program: string) => lines.find((line) => line.startsWith(`${program} `))!;
const plain = lines.filter((line) => !['npm', 'ssh', 'sbatch'].includes(line.split(' ')[0]!));

/** Runs until the test ends. */
function start(line: string, more = {}) {
  const child = spawn('bash', ['-c', `exec ${line}`], { cwd, env: { ...env, ...more } });
  const exited = once(child, 'exit');
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
  onTestFinished(async () => {
    child.kill();
    await exited;
  });
  return () => output;
}

test.each(plain.filter((line) => !keepsRunning(line)))('%s', async (line) => {
  const { code, stderr } = await new Promise((resolve) =>
    execFile('bash', ['-c', line], { cwd, env }, (error, _, stderr) =>
      resolve({ code: error?.code ?? 0, stderr }),
    ),
  );
  expect(code, stderr).toBe(Number(/#.* exits with (\d)/.exec(line)?.[1] ?? 0));
});

test.each(plain.filter(keepsRunning))('%s', async (line) => {
  await expect.poll(start(line), SOON).toMatch(/(Serving|Watching) \d+ checkpoints/);
});

test('npm start', async () => {
  // Without npm between, which would not pass the signal on.
  const { scripts } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  const output = start(`"${ROOT}/node_modules/.bin/"${scripts.start} "${ROOT}"`, { NO_COLOR: '1' });
  await expect.poll(output, SOON).toMatch(/http:\S+/);
  const page = await fetch(/http:\S+/.exec(output())![0]);
  expect(await page.text()).toContain('<title>ckptscope');
});

test.runIf(hasSshd())(lineOf('ssh'), async () => {
  const sshd = await startSshd(join(cwd, 'sshd'), join(cwd, 'bin'));
  onTestFinished(sshd.stop);
  const own = ['PATH', 'XDG_STATE_HOME', 'XDG_CACHE_HOME'].map((name) => `${name}="${env[name]}"`);
  // With a terminal, the command ends with the connection.
  const served = start(`ssh -tt NODE 'cd "${cwd}" && ${own.join(' ')} ckptscope run'`);
  await expect.poll(served, SOON).toMatch(/ssh -N .*\s/);
  const link = new URL(/http:\S+/.exec(served())![0]);
  const tunnel = lineOf('ssh').replaceAll('7447', link.port).replace('NODE', hostname());
  expect(served()).toContain(tunnel);

  link.hostname = '[::1]';
  await expect(fetch(link)).rejects.toThrow('fetch failed');
  start(tunnel);
  const transport = httpTransport(`${link.origin}/`, link.searchParams.get(SECRET));
  const question = encode({ ask: 'news', page: 'tunnel', answers: 0, wantsScan: false });
  const news = await vi.waitFor(() => transport.send(question, new AbortController().signal), SOON);
  expect(decode(news).files.length).toBeGreaterThan(0);
});

test.runIf(hasSlurm())(lineOf('sbatch'), async () => {
  writeFileSync(join(cwd, 'scan.sbatch'), blocksOf('bash')[0]!);
  rmSync(join(cwd, 'measured'), { recursive: true, force: true });
  // The variable overrides the script's array: the parts that it leaves out are as good as lost.
  await runWithSlurm(lineOf('sbatch'), { cwd, env: { ...env, SBATCH_ARRAY_INX: '0,63' } });
  for (const part of [0, 63])
    expect(readFileSync(join(cwd, `slurm-1_${part}.out`), 'utf8')).toBe(
      `Part ${part}/64 is in the cache.\n`,
    );
  expect(readdirSync(join(cwd, 'measured'), { recursive: true }).join()).toContain('.bin');
  const run = join(cwd, 'run');
  expect(await commandReport(run, '--cache', join(cwd, 'measured'))).toEqual(
    await commandReport(run),
  );
});

test.runIf(hasModules("the guide's Python", 'torch', 'msgpack', 'anywidget'))(
  "the guide's Python",
  () => {
    const { status, stdout, stderr } = python(
      '-c',
      `import os; os.chdir(${JSON.stringify(cwd)})\n${blocksOf('python').join('\n')}`,
    );
    expect(status, stderr).toBe(0);
    expect(stdout).toMatch(/^error \[.*epoch_4\.pt'\]\nTrue\n/);
    expect(readdirSync(join(cwd, 'watched/ckptscope')).join()).toMatch(/step_\d+\.msgpack/);
    expect(existsSync(join(cwd, 'crash.msgpack'))).toBe(true);
  },
);

test.runIf(hasModules("the README's Python", 'torch', 'msgpack', 'anywidget', 'pandas'))(
  "the README's Python",
  () => {
    const before = `import os, torch; os.chdir(${JSON.stringify(cwd)})
model = torch.nn.Linear(8, 8); optimizer = torch.optim.AdamW(model.parameters())`;
    const { status, stdout, stderr } = python('-c', `${before}\n${blocksOf('python', readme)[0]}`);
    expect(status, stderr).toBe(0);
    expect(stdout).toContain('NaN');
  },
);

test.each([...pages, '../README.md'])('the links of %s lead somewhere', (page) => {
  const links = [...textOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)];
  const broken = links.filter(([, path, anchor]) => {
    const target = path ? join(dirname(page), path) : page;
    if (!existsSync(join(DOCS, target))) return true;
    const headings = anchor ? [...textOf(target).matchAll(/^#+ (.*)/gm)] : [];
    return (
      anchor && !headings.some(([, title]) => title!.toLowerCase().replaceAll(' ', '-') === anchor)
    );
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});
