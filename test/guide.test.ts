// Runs the guide's commands and snippets as they are written, and holds the manual to its links.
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
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { hasModules, python } from './python/python';
import { COMMAND, inputOf, ROOT } from './support/fixtures';

const DOCS = join(ROOT, 'docs');
const pages = readdirSync(DOCS, { recursive: true, encoding: 'utf8' }).filter((it) =>
  it.endsWith('.md'),
);
const textOf = (page: string) => readFileSync(join(DOCS, page), 'utf8');

const blocksOf = (language: string) =>
  pages
    .filter((page) => page.startsWith('guide'))
    .flatMap((page) => [
      ...textOf(page).matchAll(new RegExp(`\`\`\`${language}\\n(.*?)\`\`\``, 'gs')),
    ])
    .map(([, code]) => code!);

const cwd = mkdtempSync(join(tmpdir(), 'ckptscope-guide-'));
afterAll(() => rmSync(cwd, { recursive: true }));
const FOLDERS = {
  run: join(ROOT, 'public/examples/spoiled-run'),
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

const lines = blocksOf('sh').flatMap((code) => code.trim().split('\n'));
const keepsRunning = (line: string) => line.endsWith('# keeps running');

test.each(lines.filter((line) => !keepsRunning(line)))('%s', async (line) => {
  const { code, stderr } = await new Promise((resolve) =>
    execFile('sh', ['-c', line], { cwd, env }, (error, _, stderr) =>
      resolve({ code: error?.code ?? 0, stderr }),
    ),
  );
  expect(code, stderr).toBe(Number(/# exits with (\d)/.exec(line)?.[1] ?? 0));
});

test.each(lines.filter(keepsRunning))('%s', async (line) => {
  const child = spawn('sh', ['-c', `exec ${line}`], {
    cwd,
    env,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const exited = once(child, 'exit');
  const [output] = await Promise.race([once(child.stdout, 'data'), exited]);
  child.kill();
  await exited;
  expect(String(output)).toMatch(/http:|checkpoint|error/i);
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
