// Where an export is written until it is whole: outside the folder that will be published.
import { rmSync } from 'node:fs';
import { lstat, mkdir, mkdtemp, readdir, realpath, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { stableId } from '../bytes/stable-id';
import { ScopeError } from '../model/errors';

const PREFIX = '.ckptscope-writing-';
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const;

const nothing = (): undefined => undefined;

/** The best first. A file is moved at once only within one file system, so a mount of its own leaves just the target. */
async function placesFor(out: string): Promise<{ folder: string; prefix: string }[]> {
  const target = await realpath(out).catch(() =>
    realpath(dirname(out)).then(
      (folder) => join(folder, basename(out)),
      () => resolve(out),
    ),
  );
  const prefix = `${PREFIX}${stableId(target)}-`;
  return [
    { folder: dirname(target), prefix },
    { folder: tmpdir(), prefix },
    { folder: target, prefix: PREFIX },
  ];
}

/** Removes what an export to `out` left behind when it was killed. */
export async function sweep(out: string): Promise<void> {
  for (const { folder, prefix } of await placesFor(out)) {
    for (const name of await readdir(folder).catch(() => [])) {
      const path = join(folder, name);
      if (name.startsWith(prefix) && (await lstat(path).catch(nothing))?.isDirectory())
        await rm(path, { recursive: true, force: true });
    }
  }
}

/** Only its owner may read it, and Git passes it over. */
async function makeFolder(out: string): Promise<string> {
  await mkdir(dirname(out), { recursive: true });
  const { dev } = await stat(out).catch(() => stat(dirname(out)));
  let failure: unknown;
  for (const { folder, prefix } of await placesFor(out)) {
    if ((await stat(folder).catch(nothing))?.dev !== dev) continue;
    try {
      return await mkdtemp(join(folder, prefix));
    } catch (error) {
      failure ??= error;
    }
  }
  throw failure;
}

const NO_ROOM: Readonly<Record<string, string>> = {
  ENOSPC: 'its disk is full',
  EDQUOT: 'the quota of its disk is used up',
  EFBIG: 'a file is larger than its disk or your limit allows',
};

function explained(error: unknown, out: string): unknown {
  const { code, syscall } = error as NodeJS.ErrnoException;
  if (!code || !syscall) return error;
  const cause = NO_ROOM[code] ?? `it cannot be written (${code})`;
  return new ScopeError(
    'unavailable',
    `${out}: ${cause}. Nothing in it was changed, so an earlier site is intact.`,
  );
}

/**
 * `write` fills a folder that is removed whatever happens. The function that it gives moves the files
 * into place, and a signal waits for that, so that a site is never left half old and half new.
 */
export async function staged(
  out: string,
  write: (folder: string) => Promise<() => Promise<void>>,
): Promise<void> {
  let folder: string | undefined;
  let mayStop = false;
  let received: NodeJS.Signals | undefined;

  function leave(): void {
    if (folder) rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
    for (const signal of SIGNALS) process.off(signal, onSignal);
    if (received) process.kill(process.pid, received);
  }

  function onSignal(signal: NodeJS.Signals): void {
    received = signal;
    if (mayStop) leave();
  }

  async function prepare(): Promise<() => Promise<void>> {
    folder = await makeFolder(out);
    if (received) leave();
    mayStop = true;
    await writeFile(join(folder, '.gitignore'), '*\n');
    return write(folder);
  }

  for (const signal of SIGNALS) process.on(signal, onSignal);
  try {
    const move = await prepare().catch((error: unknown) => Promise.reject(explained(error, out)));
    mayStop = false;
    await move();
  } finally {
    leave();
  }
}
