// A file's reference to another reaches nothing that the user did not open, though it is on the disk.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { zipSync } from 'fflate';
import { afterAll, describe, expect, test } from 'vitest';
import { readPathsWith } from '../src/bytes/sources';
import { filesAt } from '../src/cli/files';
import { pathSource } from '../src/cli/path-source';
import { field, onnx } from './fuzz/bombs';
import { fixture } from './support/catalog';
import { reportOf, scanInputs } from './support/session';
import { bytesOf, safetensors } from './support/writers';

const root = mkdtempSync(join(tmpdir(), 'ckptscope-references-'));
afterAll(() => rmSync(root, { recursive: true }));
const SECRET = join(root, '__0_0.distcp');
const SHARD = bytesOf(safetensors([{ name: 'w', count: 1, head: [7] }]));
writeFileSync(SECRET, SHARD);

const pair = (key: string, value: string) => field(13, field(1, key), field(2, value));
const shortText = (text: string) => `\x8c${String.fromCharCode(text.length)}${text}`;

const REFERRERS: Record<string, (target: string) => [string, Uint8Array]> = {
  'a shard index': (target) => [
    'model.safetensors.index.json',
    Buffer.from(JSON.stringify({ weight_map: { w: target } })),
  ],
  'ONNX external data': (target) => [
    'model.onnx',
    onnx(field(5, '\x08\x01\x10\x01', field(8, 'w'), pair('location', target), '\x70\x01')),
  ],
  'the metadata of a distributed checkpoint': (target) => {
    const metadata = fixture('dcp-fsdp', 'saved/.metadata').toString('latin1');
    expect(metadata).toContain(shortText('__0_0.distcp'));
    return [
      '.metadata',
      Buffer.from(metadata.replaceAll(shortText('__0_0.distcp'), shortText(target)), 'latin1'),
    ];
  },
};

async function open(paths: string[]) {
  const read = new Set<string>();
  readPathsWith((origin) => (read.add(origin.path), pathSource(origin)));
  return { report: reportOf(await scanInputs(await filesAt(paths))), read };
}

describe.each(Object.entries(REFERRERS))('%s', (_, write) => {
  test.each([
    ['the folder above', '../__0_0.distcp'],
    ['a way round', 'a/../../__0_0.distcp'],
    ['a Windows path', '..\\__0_0.distcp'],
    ['an absolute path', SECRET],
    ['a file URL', pathToFileURL(SECRET).href],
  ])('does not follow %s, from a folder or from a zip', async (_, target) => {
    const folder = mkdtempSync(join(root, 'opened-'));
    const [name, bytes] = write(target);
    writeFileSync(join(folder, name), bytes);
    writeFileSync(`${folder}.zip`, zipSync({ [name]: bytes }));
    for (const path of [folder, `${folder}.zip`]) {
      const { report, read } = await open([path]);
      expect([...read]).toEqual([path === folder ? join(folder, name) : path]);
      expect(JSON.stringify([report.findings, report.errors])).toMatch(/missing|without/);
    }
  });

  test('reads a file beside it only once that is opened too', async () => {
    const folder = mkdtempSync(join(root, 'opened-'));
    const [name, bytes] = write('beside');
    const paths = [join(folder, name), join(folder, 'beside')];
    writeFileSync(paths[0]!, bytes);
    writeFileSync(paths[1]!, SHARD);
    expect([...(await open(paths.slice(0, 1))).read]).toEqual(paths.slice(0, 1));
    expect((await open(paths)).read).toEqual(new Set(paths));
  });
});
