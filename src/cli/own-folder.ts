// A folder that is written again and again without harm to what others put there. A list of
// checksums tells which files are still as they were written.
import { createHash } from 'node:crypto';
import type { Stats } from 'node:fs';
import { lstat, mkdir, open, readFile, rename, rm, rmdir, stat, writeFile } from 'node:fs/promises';
import { dirname, join, relative, resolve, sep } from 'node:path';
import * as v from 'valibot';
import { sourceOf } from '../bytes/sources';
import type { Progress } from '../engine/snapshot';
import { ScopeError } from '../model/errors';
import type { Origin } from '../model/origin';
import { pathOrigin } from './path-source';
import { staged } from './staging';

const LIST = '.ckptscope-export.json';

const insidePath = v.pipe(
  v.string(),
  v.check((path) => path.split(/[\\/]/).every((name) => !['', '.', '..'].includes(name))),
);
const List = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ version: v.literal(1), files: v.array(v.tuple([insidePath, v.string()])) }),
);

const infoOf = (path: string): Promise<Stats | undefined> => lstat(path).catch(() => undefined);

async function checksumOf(
  origin: Origin,
  onChunk?: (chunk: Uint8Array) => Promise<void>,
): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of sourceOf(origin).stream(0, origin.size)) {
    hash.update(chunk);
    await onChunk?.(chunk);
  }
  return hash.digest('hex');
}

export function refusal(path: string): ScopeError {
  const message = `${path} is in the way, and is not as ckptscope wrote it. Move it, or give another --out.`;
  return new ScopeError('unavailable', message);
}

export class OwnFolder {
  private readonly paths: ReadonlySet<string>;
  private readonly entries: ReadonlySet<string>;

  /** A path has two checksums in `written` where the last writing was cut off. */
  private constructor(
    private readonly root: string,
    private readonly written: readonly (readonly [path: string, checksum: string])[],
  ) {
    this.entries = new Set(written.map((entry) => entry.join(':')));
    this.paths = new Set([LIST, ...written.map(([path]) => path)]);
  }

  static async open(root: string): Promise<OwnFolder> {
    if ((await stat(root).catch(() => undefined))?.isDirectory() === false) throw refusal(root);
    const list = join(root, LIST);
    const info = await infoOf(list);
    if (!info) return new OwnFolder(root, []);
    const parsed = v.safeParse(List, info.isFile() && (await readFile(list, 'utf8')));
    if (!parsed.success) throw refusal(list);
    return new OwnFolder(root, parsed.output.files);
  }

  wrote(file: string): boolean {
    return this.paths.has(relative(resolve(this.root), file).split(sep).join('/'));
  }

  /** Throws for a file in the way. Gives those of others that already hold what is wanted. */
  async checkFree(files: ReadonlyMap<string, Origin>): Promise<Set<string>> {
    const alike = new Set<string>();
    for (const [path, origin] of files) {
      const found = await this.checksumAt(path);
      if (found === undefined || this.isOwn(path, found)) continue;
      if (found !== (await checksumOf(origin))) throw refusal(join(this.root, path));
      alike.add(path);
    }
    return alike;
  }

  /** Makes these the files that are its own. All are written aside first, then moved into place. */
  async write(
    files: ReadonlyMap<string, Origin>,
    onProgress: (progress: Progress) => void,
  ): Promise<void> {
    const totalBytes = [...files.values()].reduce((sum, { size }) => sum + size, 0);
    let doneBytes = 0;
    await staged(this.root, async (aside) => {
      const copies: { path: string; checksum: string; copy: string }[] = [];
      for (const [path, origin] of files) {
        const copy = join(aside, String(copies.length));
        const handle = await open(copy, 'wx');
        const checksum = await checksumOf(origin, async (chunk) => {
          await handle.writeFile(chunk);
          onProgress({ doneBytes: (doneBytes += chunk.length), totalBytes });
        }).finally(() => handle.close());
        copies.push({ path, checksum, copy });
      }
      const alike = await this.checkFree(files);
      const moving = copies.filter(({ path }) => !alike.has(path));
      const entries = moving.map(({ path, checksum }) => [path, checksum] as const);
      // Both lists are written now, so that moving needs no more room.
      const [during, after] = [join(aside, 'during'), join(aside, 'after')];
      await writeFile(during, JSON.stringify({ version: 1, files: [...this.written, ...entries] }));
      await writeFile(after, JSON.stringify({ version: 1, files: entries }));

      return async () => {
        await mkdir(this.root, { recursive: true });
        await rename(during, join(this.root, LIST));
        for (const { path, copy } of moving) {
          await mkdir(dirname(join(this.root, path)), { recursive: true });
          await rename(copy, join(this.root, path));
        }
        for (const [path] of this.written) if (!files.has(path)) await this.removeIfOwn(path);
        await rename(after, join(this.root, LIST));
      };
    });
  }

  private isOwn(path: string, checksum: string): boolean {
    return this.entries.has(`${path}:${checksum}`);
  }

  /** Undefined where nothing is there. Throws where a link or the like is, or lies on the way. */
  private async checksumAt(path: string): Promise<string | undefined> {
    const target = join(this.root, path);
    let reached = this.root;
    for (const name of path.split('/')) {
      reached = join(reached, name);
      const info = await infoOf(reached);
      if (!info) return undefined;
      if (!(reached === target ? info.isFile() : info.isDirectory())) throw refusal(reached);
    }
    return checksumOf(await pathOrigin(target));
  }

  private async removeIfOwn(path: string): Promise<void> {
    const found = await this.checksumAt(path).catch(() => undefined);
    if (found === undefined || !this.isOwn(path, found)) return;
    await rm(join(this.root, path));
    // Only empty folders go.
    for (let folder = dirname(path); folder !== '.'; folder = dirname(folder))
      await rmdir(join(this.root, folder)).catch(() => undefined);
  }
}
