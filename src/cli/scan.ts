import { chainsOf } from '../compare/tracks';
import type { Cache } from '../engine/cache/cache';
import { Scanner } from '../engine/scanner';
import type { Session } from '../engine/session';
import { partOf } from '../measure/scan/parts';
import { checkpointsOf } from '../model/checkpoint';
import { ScopeError } from '../model/errors';
import type { InputFile } from '../model/origin';
import { say, showProgress, warn } from './terminal';

/** Measures one part into the cache. Every part lists the same files, so they need not speak to each other. */
export async function runScan(
  session: Session,
  files: readonly InputFile[],
  cache: Cache,
  [index, count]: readonly [number, number],
): Promise<number> {
  session.scansUnasked = false;
  await session.open(files);
  const { catalog, tracks } = session.snapshot;
  if (catalog.runs.length === 0) throw new ScopeError('unsupported', 'No checkpoint was found.');
  await cache.recall(session.snapshot);

  const scanner: Scanner = new Scanner(session.pool, session.store, () => {
    if (scanner.progress) showProgress('Scanning', scanner.progress);
  });
  const { signal } = new AbortController();
  await scanner.scan(partOf([...tracks.values()].flatMap(chainsOf), index, count), [], signal);
  // A checksum covers a file, so those are dealt out by checkpoint.
  const checkpoints = checkpointsOf(catalog).filter((_, at) => at % count === index);
  await scanner.scan([], [{ name: '', checkpoints }], signal);

  const [failure] = session.store.current.failures.values();
  if (failure !== undefined) warn(`Some values could not be read. ${failure}`);
  await cache.save(session.snapshot);
  if (cache.hasFailed) throw new ScopeError('unavailable', 'What was measured was not kept.');
  say(`Part ${index}/${count} is in the cache.`);
  return 0;
}
