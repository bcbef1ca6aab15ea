import { LRUCache } from 'lru-cache';
import { ScopeError } from '../../model/errors';
import * as failures from './failures';
import { fetchFrom } from './network';
import { countFetched } from './traffic';

const TRIES = 5;
const FIRST_PAUSE_MS = 250;
const SILENCE_MS = 30_000;

export interface Ask {
  readonly method?: 'GET' | 'HEAD';
  /** `first-last` or `first-`. A suffix range would need a preflight. */
  readonly range?: string;
  readonly signal?: AbortSignal;
}

export interface Answer {
  readonly status: number;
  readonly headers: Headers;
  /** Leaving the loop early closes the connection. */
  readonly body: AsyncIterable<Uint8Array<ArrayBuffer>>;
  discard(): void;
}

export function pause(milliseconds: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', end);
      resolve();
    };
    const timer = setTimeout(end, signal?.aborted ? 0 : milliseconds);
    signal?.addEventListener('abort', end);
  });
}

/** Waits before the next try, or throws the error where another try is of no use. */
export async function backOff(error: unknown, failed: number, signal?: AbortSignal): Promise<void> {
  signal?.throwIfAborted();
  if (!(error instanceof failures.PassingFailure) || failed >= TRIES) throw error;
  const spread = FIRST_PAUSE_MS * 2 ** (failed - 1) * (0.75 + Math.random() / 2);
  await pause(Math.max(spread, error.retryAfterMs), signal);
  signal?.throwIfAborted();
}

export async function retrying<Result>(
  attempt: () => Promise<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  for (let failed = 1; ; failed++) {
    try {
      return await attempt();
    } catch (error) {
      await backOff(error, failed, signal);
    }
  }
}

async function send(url: string, { method, range, signal }: Ask): Promise<[Response, Answer]> {
  const connection = new AbortController();
  const discard = (): void => connection.abort();
  async function unlessSilent<Value>(work: Promise<Value>, failure: () => Error): Promise<Value> {
    const timer = setTimeout(discard, SILENCE_MS);
    signal?.addEventListener('abort', discard);
    if (signal?.aborted) discard();
    try {
      return await work;
    } catch (error) {
      signal?.throwIfAborted();
      throw error instanceof ScopeError ? error : failure();
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', discard);
    }
  }

  // Chrome's cache would run the ranges of one address one after another.
  const init = { method, cache: 'no-store', signal: connection.signal } as const;
  const headers: HeadersInit = range ? { Range: `bytes=${range}` } : {};
  const response = await unlessSilent(
    fetchFrom(url, { ...init, headers }),
    () => new failures.NoAnswer(url),
  );
  async function* body(): AsyncIterable<Uint8Array<ArrayBuffer>> {
    const reader = response.body?.getReader();
    try {
      while (reader) {
        const { value, done } = await unlessSilent(reader.read(), failures.dropped);
        if (done) return;
        countFetched(value.length);
        yield value;
      }
    } finally {
      discard();
    }
  }
  return [response, { status: response.status, headers: response.headers, body: body(), discard }];
}

/** Where addresses led last time. Hosts limit how often they redirect, and the targets expire. */
const redirects = new LRUCache<string, string>({ max: 1000 });

/** One try. Gives a success, or 416 for a range past the end. */
export async function request(url: string, ask: Ask): Promise<Answer> {
  const target = ask.method === 'HEAD' ? undefined : redirects.get(url);
  try {
    const [response, answer] = await send(target ?? url, ask);
    if (!response.ok && response.status !== 416) {
      answer.discard();
      throw failures.failureOf(url, response);
    }
    if (response.redirected && ask.method !== 'HEAD') redirects.set(url, response.url);
    return answer;
  } catch (error) {
    if (target === undefined || ask.signal?.aborted) throw error;
    forgetRedirect(url);
    return request(url, ask);
  }
}

export function forgetRedirect(url: string): void {
  redirects.delete(url);
}

/** Null where the body is longer than `limit`. */
export async function bodyUpTo(answer: Answer, limit: number): Promise<Blob | null> {
  const chunks: BlobPart[] = [];
  let length = 0;
  for await (const chunk of answer.body) {
    length += chunk.length;
    if (length > limit) return null;
    chunks.push(chunk);
  }
  return new Blob(chunks);
}

/** Undefined where the header is missing, or hidden across origins. */
export function contentRangeOf(headers: Headers): { first: number; size?: number } | undefined {
  const [, first, size] = /^bytes (\d+)-\d+\/(\d+)?/.exec(headers.get('content-range') ?? '') ?? [];
  if (first === undefined) return undefined;
  return { first: Number(first), size: size === undefined ? undefined : Number(size) };
}

export function contentLengthOf(headers: Headers): number | undefined {
  const length = headers.get('content-length');
  return length === null ? undefined : Number(length);
}

export function versionOf(headers: Headers): { etag?: string; lastModified?: string } {
  return {
    etag: headers.get('etag')?.replace(/^W\//, ''),
    lastModified: headers.get('last-modified') ?? undefined,
  };
}

/** By the tag where both have one, since the copies of a CDN may differ in their dates. */
export function isOtherVersion(known: ReturnType<typeof versionOf>, headers: Headers): boolean {
  const { etag, lastModified } = versionOf(headers);
  if (known.etag && etag) return known.etag !== etag;
  return Boolean(known.lastModified && lastModified && known.lastModified !== lastModified);
}
