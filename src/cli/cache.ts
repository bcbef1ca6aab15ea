// The cache of measurements on disk.
import { randomUUID } from 'node:crypto';
import { mkdir, readdir, readFile, rename, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { mapConcurrently } from '../bytes/concurrently';
import { Cache } from '../engine/cache/cache';
import { CACHE_FORMAT, type Shelf } from '../engine/cache/shelf';
import type { Session } from '../engine/session';
import { warn } from './terminal';

const MOST_BYTES = 4 * 2 ** 30;
const AT_ONCE = 16;

export const usualCacheFolder = (): string =>
  join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'ckptscope');

const namesIn = (path: string): Promise<string[]> => readdir(path).catch(() => []);

export function diskShelf(root: string, mostBytes = MOST_BYTES): Shelf {
  return {
    mostBytes,
    list: async () =>
      mapConcurrently(await namesIn(root), AT_ONCE, async (folder) => {
        const path = join(root, folder);
        const paths = [path, ...(await namesIn(path)).map((file) => join(path, file))];
        const all = await Promise.all(paths.map((it) => stat(it).catch(() => undefined)));
        const bytes = all.reduce((sum, info) => sum + (info?.size ?? 0), 0);
        return { folder, bytes, usedMs: all[0]?.mtimeMs ?? 0 };
      }),
    async read(folder) {
      const path = join(root, folder);
      const names = (await namesIn(path)).filter((name) => name.endsWith('.bin'));
      if (names.length > 0) await utimes(path, new Date(), new Date()).catch(() => undefined);
      return mapConcurrently(names, AT_ONCE, (name) => readFile(join(path, name)));
    },
    async add(folder, file) {
      const path = join(root, folder, randomUUID());
      await mkdir(join(root, folder), { recursive: true, mode: 0o700 });
      await writeFile(path, file, { mode: 0o600 });
      await rename(path, `${path}.bin`);
    },
    remove: (folder) => rm(join(root, folder), { recursive: true, force: true }),
  };
}

export function cacheOnDisk(session: Session, folder: string, mostBytes?: number): Cache {
  const root = join(folder, CACHE_FORMAT);
  return (session.cache = new Cache(diskShelf(root, mostBytes), session.store, {
    keepsCrcs: true,
    onFailure: (error) =>
      warn(`${root}: the cache cannot be written (${(error as NodeJS.ErrnoException).code}).`),
  }));
}
