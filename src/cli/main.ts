#!/usr/bin/env node
import { setFlagsFromString } from 'node:v8';
import { version } from '../../package.json';
import { readPathsWith } from '../bytes/sources';
import type { Cache } from '../engine/cache/cache';
import { Session } from '../engine/session';
import { MeasurementStore } from '../model/measurement-store';
import { toScopeError } from '../model/errors';
import { HELP, parseInvocation, partIn, UsageError, type Invocation } from './arguments';
import { cacheOnDisk, usualCacheFolder } from './cache';
import { runDiff, type Side } from './diff';
import { inputsAt } from './inputs';
import { reachHostsAsCommand } from './network';
import { overflowFiles } from './overflow-file';
import { pathSource } from './path-source';
import { runReport } from './report';
import { clearProgress, showActivity, warn } from './terminal';
import { threadPool } from './threads';

const TROUBLE = 2;
/** A command that is killed loses no more of its work than this. */
const SAVE_MS = 2000;

const beside = (path: string): URL => new URL(path, import.meta.url);

function sessionFor({ command }: Invocation): Session {
  const pool = threadPool(beside('./worker.js'));
  if (command !== 'report' && command !== 'scan') return new Session(pool);
  // Nobody looks on, so a run may have more measurements than memory holds.
  const session = new Session(pool, new MeasurementStore({}, overflowFiles()));
  session.diagnosesEarly = false;
  // Left alone, V8 lets each thread's heap grow to four times what it holds.
  setFlagsFromString('--heap-growing-percent=30');
  return session;
}

/** A check reads the bytes, unless it is told otherwise. */
function cacheFor(session: Session, { command, options }: Invocation): Cache | undefined {
  const isLive = command === 'serve' || command === 'watch';
  const folder = options.cache ?? (isLive ? usualCacheFolder() : undefined);
  if (folder === undefined || options['no-cache']) return undefined;
  const cache = cacheOnDisk(session, folder);
  setInterval(() => void cache.save(session.snapshot), SAVE_MS).unref();
  return cache;
}

async function run(
  session: Session,
  { command, paths, options }: Invocation,
  cache: Cache | undefined,
): Promise<number> {
  if (command === 'scan' && cache) {
    const part = partIn(options);
    return (await import('./scan')).runScan(session, await inputsAt(session, paths), cache, part);
  }
  const app = beside('../dist/');
  const onFinding = options['on-finding'];
  if (command === 'watch') return (await import('./watch')).watch(session, paths, { onFinding });
  if (command === 'serve') {
    const { serve } = await import('./serve');
    const port = options.port === undefined ? undefined : Number(options.port);
    return serve(session, paths, { app, port, onFinding, opensBrowser: !options['no-open'] });
  }
  if (command === 'export') {
    const { runExport } = await import('./export');
    return runExport(session, paths, app, options);
  }
  if (command === 'diff') {
    const side = async (name = ''): Promise<Side> => ({
      name,
      files: await inputsAt(session, [name]),
    });
    const adapter = options.adapter === undefined ? [] : [await side(options.adapter)];
    return runDiff(session, [await side(paths[0]), await side(paths[1]), ...adapter], options);
  }
  await session.open(await inputsAt(session, paths));
  return runReport(session, options);
}

async function main(args: string[]): Promise<number> {
  const invocation = parseInvocation(args);
  if (invocation.command === 'help' || invocation.command === 'version') {
    process.stdout.write(invocation.command === 'help' ? HELP : `${version}\n`);
    return 0;
  }
  readPathsWith(pathSource);
  reachHostsAsCommand();
  const session = sessionFor(invocation);
  const unsubscribe = session.subscribe(({ activity }) => showActivity(activity));
  const cache = cacheFor(session, invocation);
  return run(session, invocation, cache).finally(async () => {
    unsubscribe();
    clearProgress();
    session.cancel();
    session.pool.close();
    await cache?.save(session.snapshot);
  });
}

// A reader that has seen enough, such as `head`, is no fault. A full disk is.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code === 'EPIPE') return;
  warn(`The output could not be written: ${error.message}`);
  process.exit(TROUBLE);
});
process.stderr.on('error', () => undefined);

// Set, since `process.exit` would cut off what a pipe has not yet taken.
process.exitCode = await main(process.argv.slice(2)).catch((error: unknown) => {
  const hint = error instanceof UsageError ? ' See "ckptscope --help".' : '';
  warn(toScopeError(error).message + hint);
  return TROUBLE;
});
