// Follows a command by asking it for news. A connection held open would do without the pauses, but
// a browser allows six of them to one host, over all its tabs.
import { pause } from '../bytes/http/request';
import { decode, encode } from '../encodings/packed';
import { Mirror, type Update } from '../engine/feed';
import type { Remote } from '../engine/remote';
import type { Session } from '../engine/session';
import type { CommandStatus, Progress } from '../engine/snapshot';
import { checkpointsOf, everyTensorOf, type Catalog } from '../model/checkpoint';
import type { Chain } from '../model/measurements';
import { memoised } from '../model/memo';
import { isOrigin, type UrlOrigin } from '../model/origin';
import type { Transport } from './backend';
import { NOTHING_SERVED, replacing } from './wire';
import type { News, Question, Served } from './wire';

const PAUSE_MS = { scanning: 200, idle: 700 };

const idsIn = memoised(
  (catalog: Catalog) =>
    new Set(
      checkpointsOf(catalog)
        .flatMap(everyTensorOf)
        .map(({ id }) => id),
    ),
);

export class ServedFiles implements Remote {
  status: CommandStatus = { connection: 'connecting', paths: [] };
  private served = NOTHING_SERVED;
  private mirror: Mirror<Served>;
  private readonly page = crypto.getRandomValues(new BigUint64Array(1)).join();
  private answers = 0;
  private scans = 0;
  private readonly life = new AbortController();
  private rest = new AbortController();
  /** Called after the next round of questions, whatever came of it. */
  private readonly waiting: (() => void)[] = [];

  constructor(
    private readonly transport: Transport,
    private readonly session: Pick<Session, 'store' | 'pool' | 'remoteChanged'>,
  ) {
    this.mirror = new Mirror(NOTHING_SERVED, session.store);
    void this.follow();
  }

  get catalog(): Catalog {
    return this.served.catalog;
  }

  get progress(): Progress | null {
    return this.served.progress;
  }

  get unfetchedBytes(): number {
    return this.served.unfetchedBytes;
  }

  holds(chain: Chain): boolean {
    const ids = idsIn(this.catalog);
    let isHeld = true;
    replacing(chain, (object) => {
      if (isOrigin(object)) return (isHeld = false);
      return ids.has(object.id as string) || undefined;
    });
    return isHeld;
  }

  async scan(signal: AbortSignal): Promise<void> {
    const hurry = (): void => this.rest.abort();
    signal.addEventListener('abort', hurry);
    this.scans++;
    hurry();
    do await this.nextRound();
    while (!this.served.complete && !signal.aborted && !this.life.signal.aborted);
    this.scans--;
    signal.removeEventListener('abort', hurry);
  }

  async measure(chains: readonly Chain[], signal = this.life.signal): Promise<void> {
    const ids = idsIn(this.catalog);
    const named = chains.map((chain) =>
      replacing(chain, ({ id }) => (ids.has(id as string) ? { served: id } : undefined)),
    );
    const question = { ask: 'measure', chains: named } as Question;
    let isAnswered = chains.length === 0;
    while (!isAnswered && !signal.aborted && !this.life.signal.aborted) {
      isAnswered = Boolean(await this.transport.send(encode(question), signal).catch(() => null));
      if (isAnswered) this.rest.abort();
      await this.nextRound();
      isAnswered &&= this.status.connection === 'connected';
    }
  }

  close(): void {
    this.life.abort();
    this.rest.abort();
  }

  private nextRound(): Promise<void> {
    if (this.life.signal.aborted) return Promise.resolve();
    return new Promise((resolve) => this.waiting.push(resolve));
  }

  private async follow(): Promise<void> {
    while (!this.life.signal.aborted) {
      this.rest = new AbortController();
      // Waiters join in the same task as the one that ends the rest.
      await Promise.resolve();
      const waiting = this.waiting.splice(0);
      const connection = await this.catchUp().catch(() => 'lost' as const);
      if (connection !== this.status.connection) this.report({ ...this.status, connection });
      for (const resolve of waiting) resolve();
      const isScanning = this.scans > 0 && connection === 'connected';
      await pause(isScanning ? PAUSE_MS.scanning : PAUSE_MS.idle, this.rest.signal);
    }
    for (const resolve of this.waiting.splice(0)) resolve();
  }

  private async catchUp(): Promise<CommandStatus['connection']> {
    for (;;) {
      const { page, answers } = this;
      const question: Question = { ask: 'news', page, answers, wantsScan: this.scans > 0 };
      const bytes = await this.transport.send(encode(question), this.life.signal);
      if (!bytes) return 'refused';
      const news = decode(bytes) as News;
      this.take(news, bytes.length);
      if (!news.hasMore) return 'connected';
    }
  }

  private take({ isFresh, updates, files, hasMore }: News, bytes: number): void {
    const { store, pool } = this.session;
    if (isFresh) {
      this.mirror = new Mirror(NOTHING_SERVED, store);
      // The command tells again of those that still hold.
      for (const id of idsIn(this.catalog)) store.tables.failures.delete(id);
    }
    this.answers = isFresh ? 1 : this.answers + 1;
    const origins = files.map(({ id, size, address }): UrlOrigin => {
      return { kind: 'url', id, size, url: new URL(address, this.transport.baseUrl).href };
    });
    const own = replacing(updates, ({ servedFile }) => origins[servedFile as number]) as Update[];
    for (const update of own) this.mirror.take(update);

    const { state } = this.mirror;
    const isNews = own.some(({ patch, entries }) => patch ?? entries);
    if (state === NOTHING_SERVED || (!isNews && this.served.complete === state.complete)) return;
    // It is complete here only when the last of its measurements has arrived.
    this.served = { ...state, complete: state.complete && !hasMore };
    pool.onFetched(bytes);
    this.report({ connection: 'connected', paths: state.paths });
  }

  private report(status: CommandStatus): void {
    this.status = status;
    if (!this.life.signal.aborted) this.session.remoteChanged();
  }
}
