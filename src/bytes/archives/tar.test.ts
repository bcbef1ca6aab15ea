import { execFileSync, spawnSync } from 'node:child_process';
import {
  linkSync,
  mkdtempSync,
  openSync,
  closeSync,
  readFileSync,
  rmSync,
  writeSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { blobOrigin } from '../blob';
import { joinedOrigin } from '../joined';
import { sourceOf } from '../sources';
import { readTar } from './tar';

const isGnu = /GNU/.test(spawnSync('tar', ['--version'], { encoding: 'utf8' }).stdout ?? '');
const context = { signal: new AbortController().signal, progress: async () => undefined };
const FORMS = ['gnu', 'posix 0.0', 'posix 0.1', 'posix 1.0'];

test.skipIf(!isGnu).each(FORMS)(
  'sparse files and long links, as GNU tar writes %s',
  async (form) => {
    const folder = mkdtempSync(join(tmpdir(), 'ckptscope-tar-'));
    const [first, second] = ['a'.repeat(120), 'b'.repeat(120)];
    const file = openSync(join(folder, first), 'w');
    // More runs than the header of the oldest form has room for.
    for (let run = 1; run <= 30; run++) writeSync(file, `run ${run}`, run * 16_384);
    closeSync(file);
    linkSync(join(folder, first), join(folder, second));
    const [format, version] = form.split(' ');
    const options = [`--format=${format}`, version ? `--sparse-version=${version}` : '--sparse'];
    const tar = execFileSync('tar', ['c', ...options, first, second], { cwd: folder });
    const wanted = readFileSync(join(folder, first));
    rmSync(folder, { recursive: true });

    const { files } = await readTar(sourceOf(blobOrigin(new Blob([tar]))), context);
    expect([...files.keys()]).toEqual([first, second]);
    for (const spans of files.values()) {
      const member = sourceOf(joinedOrigin(spans));
      expect(wanted.equals(await member.read(0, member.size))).toBe(true);
    }
  },
);
