// Puts the built page and command into the Python package, and zips that as a wheel. It is done
// here, and not by a Python tool, so that every build of the site offers it, with Node alone.
import { createHash } from 'node:crypto';
import {
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { zipSync } from 'fflate';
import { build } from 'rolldown';
import { parse } from 'smol-toml';
import manifest from '../package.json' with { type: 'json' };
import { DISTRIBUTION, WHEEL_FILE } from './wheel.ts';

type Project = Record<'name' | 'description' | 'license' | 'requires-python', string> & {
  'optional-dependencies': Record<string, string[]>;
  scripts: Record<string, string>;
};

const PACKAGES = ['ckptscope', 'ckptscope_recorder'];
const BUNDLE = 'python/ckptscope/bundle';
const INFO = `${DISTRIBUTION}.dist-info`;

const lines = (...texts: string[]): Buffer => Buffer.from(`${texts.join('\n')}\n`);

function stageBundle(): void {
  rmSync(BUNDLE, { recursive: true, force: true });
  for (const folder of ['dist', 'build'])
    cpSync(folder, `${BUNDLE}/${folder}`, {
      recursive: true,
      filter: (it) => !it.endsWith('.whl'),
    });
  // Without it, Node would not take the command for a module.
  writeFileSync(`${BUNDLE}/package.json`, '{ "type": "module" }\n');
}

function filesOf(name: string): [string, Buffer][] {
  return readdirSync(`python/${name}`, { recursive: true, encoding: 'utf8' })
    .map((path) => `${name}/${path.replaceAll('\\', '/')}`)
    .filter((path) => !path.includes('__pycache__') && statSync(`python/${path}`).isFile())
    .map((path) => [path, readFileSync(`python/${path}`)]);
}

function metadataOf(project: Project): Record<string, Buffer> {
  return {
    [`${INFO}/METADATA`]: lines(
      'Metadata-Version: 2.1',
      `Name: ${project.name}`,
      `Version: ${manifest.version}`,
      `Summary: ${project.description}`,
      `License: ${project.license}`,
      `Requires-Python: ${project['requires-python']}`,
      ...Object.entries(project['optional-dependencies']).flatMap(([extra, needs]) => [
        `Provides-Extra: ${extra}`,
        ...needs.map((need) => `Requires-Dist: ${need}; extra == "${extra}"`),
      ]),
    ),
    [`${INFO}/WHEEL`]: lines('Wheel-Version: 1.0', 'Root-Is-Purelib: true', 'Tag: py3-none-any'),
    [`${INFO}/entry_points.txt`]: lines(
      '[console_scripts]',
      ...Object.entries(project.scripts).map(([name, target]) => `${name} = ${target}`),
    ),
    [`${INFO}/LICENSE`]: readFileSync('LICENSE'),
  };
}

stageBundle();
await build({ input: 'src/app/notebook-widget.ts', output: { file: `${BUNDLE}/widget.js` } });
const project = parse(readFileSync('python/pyproject.toml', 'utf8')).project as Project;
const files = { ...Object.fromEntries(PACKAGES.flatMap(filesOf)), ...metadataOf(project) };
const record = Object.entries(files).map(
  ([path, bytes]) =>
    `${path},sha256=${createHash('sha256').update(bytes).digest('base64url')},${bytes.length}`,
);
const wheel = zipSync({ ...files, [`${INFO}/RECORD`]: lines(...record, `${INFO}/RECORD,,`) });

rmSync('python/dist', { recursive: true, force: true });
mkdirSync('python/dist');
for (const folder of ['python/dist', 'dist']) writeFileSync(`${folder}/${WHEEL_FILE}`, wheel);
