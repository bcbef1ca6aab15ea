import { readdir, stat } from 'node:fs/promises';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { ScopeError } from '../model/errors';
import { checkLimit } from '../model/limits';
import type { InputFile } from '../model/origin';
import { pathOrigin } from './path-source';

const UNVISITED = ['.git', 'lost+found'];

/** The deepest folder that holds all the paths. */
function commonFolder(paths: readonly string[]): string {
  let folder = dirname(paths[0] ?? '');
  while (paths.some((path) => relative(folder, path).split(sep)[0] === '..'))
    folder = dirname(folder);
  return folder;
}

/** A run that is going on deletes old checkpoints and renames new ones while it is listed. */
function unlessGone(error: NodeJS.ErrnoException): never[] {
  if (error.code === 'ENOENT') return [];
  throw new ScopeError('unavailable', `${error.path}: it cannot be read: ${error.code}.`);
}

async function* walk(path: string): AsyncIterable<string> {
  for (const entry of await readdir(path, { withFileTypes: true }).catch(unlessGone)) {
    const child = join(path, entry.name);
    // Links to files are followed, as a Hugging Face cache needs. Links to folders could loop.
    const target = entry.isSymbolicLink() ? await stat(child).catch(() => undefined) : entry;
    if (target?.isFile()) yield child;
    else if (entry.isDirectory() && !UNVISITED.includes(entry.name)) yield* walk(child);
  }
}

/** A file, and the lists of checksums that lie beside it. */
async function withSums(path: string): Promise<string[]> {
  const lists = [`${path}.sha256`, join(dirname(path), 'SHA256SUMS')];
  const infos = await Promise.all(lists.map((list) => stat(list).catch(() => undefined)));
  return [path, ...lists.filter((_, at) => infos[at]?.isFile())];
}

/** The files at and under the paths, named as a browser names them when they are dropped together. */
export async function filesAt(
  paths: readonly string[],
  { mayBeGone = false } = {},
): Promise<InputFile[]> {
  const root = commonFolder(paths.map((path) => resolve(path)));
  const found = new Set<string>();
  for (const path of paths) {
    const info = await stat(path).catch((error: NodeJS.ErrnoException) => void unlessGone(error));
    if (info?.isFile()) for (const file of await withSums(resolve(path))) found.add(file);
    else if (info?.isDirectory()) {
      for await (const file of walk(resolve(path))) checkLimit('files', found.add(file).size);
    } else if (!mayBeGone) {
      const cause = info
        ? 'it is not a regular file or a folder'
        : 'there is no such file or folder';
      throw new ScopeError('unavailable', `${path}: ${cause}.`);
    }
  }
  const files = [...found].map((file) => {
    const path = relative(root, file).split(sep).join('/') || basename(file);
    return pathOrigin(file).then((origin) => [{ path, origin }], unlessGone);
  });
  return (await Promise.all(files)).flat();
}
