// Answers the questions of the pages that are open on this command.
import * as v from 'valibot';
import { NOTHING_SERVED, replacing } from '../backend/wire';
import type { News, Question, Served, ServedFile } from '../backend/wire';
import { stableId } from '../bytes/stable-id';
import { decode, encode } from '../encodings/packed';
import { Feed, type Update } from '../engine/feed';
import type { Session } from '../engine/session';
import { checkpointsOf, everyTensorOf, type Catalog } from '../model/checkpoint';
import { ScopeError } from '../model/errors';
import type { Chain } from '../model/measurements';
import { memoised } from '../model/memo';
import { isOrigin, type Origin } from '../model/origin';
import { sameShape } from '../model/tensor';

const UPDATES_IN_AN_ANSWER = 16;
/** A page asks several times a second while it waits for the scan. */
const ABSENT_MS = 3000;
/** After this, a page that comes back is sent everything again. */
const FORGOTTEN_MS = 600_000;

const QUESTION: v.GenericSchema<Question> = v.variant('ask', [
  v.object({
    ask: v.literal('news'),
    page: v.string(),
    answers: v.number(),
    wantsScan: v.boolean(),
  }),
  v.object({ ask: v.literal('measure'), chains: v.array(v.array(v.looseObject({}))) }),
]);

interface Page {
  readonly feed: Feed<Served>;
  unsent?: Generator<Update>;
  answers: number;
  seenMs: number;
  wantsScan: boolean;
}

const tensorsIn = memoised(
  (catalog: Catalog) =>
    new Map(
      checkpointsOf(catalog)
        .flatMap(everyTensorOf)
        .map((tensor) => [tensor.id, tensor] as const),
    ),
);

function questionIn(bytes: Uint8Array): Question {
  try {
    return v.parse(QUESTION, decode(bytes));
  } catch {
    throw new ScopeError('malformed', 'This is not a question that ckptscope answers.');
  }
}

export class Pages {
  /** By the id that pages know: only what a listed tensor lies in. No request can name a path. */
  readonly files = new Map<string, Origin>();
  private readonly pages = new Map<string, Page>();

  constructor(
    private readonly session: Session,
    private readonly paths: readonly string[],
    private readonly addressOf: (fileId: string) => string,
  ) {}

  async answer(bytes: Uint8Array, signal: AbortSignal): Promise<Uint8Array> {
    const question = questionIn(bytes);
    if (question.ask === 'news') return encode(this.newsFor(question));
    await this.session.measure(
      question.chains.flatMap((chain) => this.resolve(chain)),
      signal,
    );
    return encode(null);
  }

  /** Call now and then. A scan that had to wait for a page's consent ends when no page wants it. */
  review(): void {
    const nowMs = performance.now();
    for (const [name, { seenMs }] of this.pages)
      if (nowMs - seenMs > FORGOTTEN_MS) this.pages.delete(name);
    const { needsConsent, complete, activity } = this.session.snapshot;
    const isWanted = [...this.pages.values()].some(
      ({ wantsScan, seenMs }) => wantsScan && nowMs - seenMs < ABSENT_MS,
    );
    if (isWanted && !complete && !activity) void this.session.scan();
    if (!isWanted && needsConsent) this.session.stopScan();
  }

  private newsFor({ page: name, answers, wantsScan }: Extract<Question, { ask: 'news' }>): News {
    let page = this.pages.get(name);
    const isFresh = page?.answers !== answers;
    if (!page || isFresh)
      page = { feed: new Feed(NOTHING_SERVED), answers: 0, seenMs: 0, wantsScan };
    this.pages.set(name, Object.assign(page, { seenMs: performance.now(), wantsScan }));
    page.answers++;
    this.review();

    page.unsent ??= page.feed.updatesTo(this.served(), this.session.store.current);
    const updates: Update[] = [];
    while (page.unsent && updates.length < UPDATES_IN_AN_ANSWER) {
      const next = page.unsent.next();
      if (next.done) page.unsent = undefined;
      else updates.push(next.value);
    }
    return { isFresh, hasMore: page.unsent !== undefined, ...this.publish(updates) };
  }

  private served(): Served {
    const { catalog, complete, activity, unfetchedBytes } = this.session.snapshot;
    const progress = activity && { doneBytes: activity.doneBytes, totalBytes: activity.totalBytes };
    const { paths } = this;
    return { paths, catalog, complete, progress, unfetchedBytes: complete ? 0 : unfetchedBytes };
  }

  /** Gives each origin an address. Compressed bytes are served unpacked, so a range costs only itself. */
  private publish(updates: readonly Update[]): Pick<News, 'updates' | 'files'> {
    const files: ServedFile[] = [];
    const places = new Map<string, number>();
    const standIn = (origin: object): object | undefined => {
      if (!isOrigin(origin) || origin.kind === 'joined') return undefined;
      if (!places.has(origin.id)) {
        const id = stableId(origin.id);
        this.files.set(id, origin);
        places.set(
          origin.id,
          files.push({ id, size: origin.size, address: this.addressOf(id) }) - 1,
        );
      }
      return { servedFile: places.get(origin.id) };
    };
    return { updates: replacing(updates, standIn) as Update[], files };
  }

  /** Nothing for a chain with a tensor that is served no more; the page will hear of that. */
  private resolve(named: readonly unknown[]): Chain[] {
    const tensors = tensorsIn(this.session.snapshot.catalog);
    let isServed = true;
    const chain = replacing(named, (object) => {
      if ('origin' in object || isOrigin(object)) return (isServed = false);
      if (!('served' in object)) return undefined;
      return tensors.get(object.served as string) ?? (isServed = false);
    }) as Chain;
    return isServed && chain.every(({ shape }) => sameShape(shape, chain[0]!.shape)) ? [chain] : [];
  }
}
