import { setTimeout as sleep } from 'node:timers/promises';
import type { Session } from '../engine/session';
import { checkpointsOf } from '../model/checkpoint';
import { plural } from '../model/wording';
import { Alerts } from './alerts';
import { filesAt } from './files';
import { inputsAt, isAddress } from './inputs';
import { say, warn } from './terminal';
import { Watcher } from './watcher';

export interface WatchOptions {
  /** A command for the shell, run once for each new warning or error. */
  readonly onFinding?: string;
}

const LOOK_MS = 1000;
/** Findings wait for the end of the scan, unless it keeps falling behind the run. */
const OVERDUE_MS = 120_000;

export function stateLine(verb: string, { snapshot }: Session): string {
  const { length } = checkpointsOf(snapshot.catalog);
  return length === 0
    ? 'Waiting for the first checkpoint. Ctrl+C stops.'
    : `${verb} ${plural(length, 'checkpoint')}; new ones join as they are written. Ctrl+C stops.`;
}

/** Takes a session whose files are open, and runs until the process is stopped. */
export async function keepWatching(
  session: Session,
  paths: readonly string[],
  { onFinding }: WatchOptions,
): Promise<never> {
  const local = paths.filter((path) => !isAddress(path));
  const watcher = new Watcher(session);
  const alerts = new Alerts(onFinding);
  let completeMs = performance.now();
  for (let pauseMs = 0; ;) {
    await sleep(pauseMs);
    const startedMs = performance.now();
    const { snapshot } = session;
    const hadFailures = snapshot.measurements.failures.size > 0;
    if (snapshot.complete) completeMs = startedMs;
    const files = await filesAt(local, { mayBeGone: true }).catch(() => undefined);
    if (files)
      await watcher.look(files, performance.now()).catch((error: Error) => warn(error.message));
    // Only this look shows whether a file was deleted or rewritten under the scan.
    const isInDoubt = hadFailures && watcher.unsettled.size > 0;
    const isDue = snapshot.complete || startedMs - completeMs > OVERDUE_MS;
    if (isDue && !isInDoubt) alerts.tell(snapshot);
    // The slower a large tree is to list and open, the less often it is looked at.
    pauseMs = Math.max(LOOK_MS, (performance.now() - startedMs) * 5);
  }
}

export async function watch(
  session: Session,
  paths: readonly string[],
  options: WatchOptions,
): Promise<never> {
  await session.open(await inputsAt(session, paths));
  say(stateLine('Watching', session));
  // With no page to ask, naming the files is the consent to fetch them.
  session.subscribe(
    ({ needsConsent, activity }) => needsConsent && !activity && void session.scan(),
  );
  void session.scan();
  return keepWatching(session, paths, options);
}
