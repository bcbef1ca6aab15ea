// The engine's worker. Opening, grouping, scanning and diagnosis are directed from here, so that the
// page's thread only draws.
import { Cache } from '../engine/cache/cache';
import { Feed, isSentInParts } from '../engine/feed';
import { Session } from '../engine/session';
import type { Statistics } from '../model/measurements';
import { browserShelf } from './browser-shelf';
import { Channel } from './channel';
import {
  NOTHING_SHOWN,
  shownOf,
  type EngineCalls,
  type PageCalls,
  type Role,
} from './engine-calls';
import { portPool } from './port-pool';

/** While a scan runs, and once it rests. Saving waits, so that the page is drawn first. */
const SAVE_MS = { scanning: 60_000, resting: 100 };

function cacheInBrowser(session: Session): void {
  const cache = (session.cache = new Cache(browserShelf(), session.store, { confirms: true }));
  const save = (): void => void cache.save(session.snapshot);
  let resting: ReturnType<typeof setTimeout> | undefined;
  setInterval(save, SAVE_MS.scanning);
  session.subscribe(({ activity }) => {
    cache.note();
    clearTimeout(resting);
    if (!activity) resting = setTimeout(save, SAVE_MS.resting);
  });
}

/** The samples are most of the bytes, and only the diagnosis reads them. */
const forThePage = (statistics: Statistics): Statistics => ({
  ...statistics,
  sample: undefined,
  crcs: undefined,
});

export function hostEngine({ port, width, command }: Extract<Role, { role: 'engine' }>): void {
  const pool = portPool(
    (own, signal) => page.call('lendWorker', own, { signal, transfer: [own] }),
    width,
  );
  const session = new Session(pool);
  cacheInBrowser(session);
  const feed = new Feed(NOTHING_SHOWN, forThePage);
  let sending = Promise.resolve();
  let isQueued = false;

  async function send(): Promise<void> {
    isQueued = false;
    // Each waits for the last, so that the page can draw in between.
    for (const update of feed.updatesTo(shownOf(session.snapshot), session.store.current))
      await page.call('take', update);
    await page.call('show', undefined);
  }

  /** Resolves once the page shows all that has happened so far. */
  function flush(): Promise<void> {
    if (!isQueued) sending = sending.then(send).catch(reportError);
    isQueued = true;
    return sending;
  }

  const page: Channel<PageCalls, EngineCalls> = new Channel(port, {
    open: ({ files, options }) => session.open(files, options).finally(flush),
    close: ({ paths, batch }) => session.close(paths, batch).finally(flush),
    closeCheckpoint: (id) => session.closeCheckpoint(id).finally(flush),
    closeAll: () => session.closeAll().finally(flush),
    cancel: () => session.cancel(),
    scan: () => session.scan().then(flush),
    readAgain: () => session.readAgain().then(flush),
    measure: (chains, signal) => session.measure(chains, signal).finally(flush),
    configure: (settings) => session.configure(settings),
    holdScan: (isHeld) => pool.holdBackground(isHeld),
  } satisfies EngineCalls);
  session.subscribe(() => void flush());
  // Each part of a long listing would wait behind the scan's results.
  session.beforeScan = async () => {
    if (isSentInParts(session.snapshot.catalog)) await flush();
  };

  if (command !== undefined) {
    import('./served-files').then(({ ServedFiles }) => {
      const transport = {
        baseUrl: command,
        send: (request: Uint8Array<ArrayBuffer>, signal: AbortSignal) =>
          page.call('askCommand', request, { signal }),
      };
      session.follow(new ServedFiles(transport, session));
    }, reportError);
    return;
  }
  // While the user is still choosing a file. A failure comes back when the thing is really needed.
  for (let worker = 0; worker < width; worker++) {
    pool.run('opening.warm', undefined).catch(() => undefined);
    pool.run('scan.batch', [], { lane: 'background' }).catch(() => undefined);
  }
}
