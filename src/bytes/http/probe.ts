// The first request for a file: it finds the size and the version, and keeps the bytes that came.
import type { UrlOrigin } from '../../model/origin';
import * as failures from './failures';
import {
  bodyUpTo,
  contentLengthOf,
  contentRangeOf,
  forgetRedirect,
  isOtherVersion,
  request,
  retrying,
  versionOf,
  type Answer,
} from './request';

/** Enough for the header of nearly any safetensors file. */
const HEAD_BYTES = 256 * 2 ** 10;

export interface ProbeOptions {
  readonly signal?: AbortSignal;
  readonly headBytes?: number;
  /** As a listing gives it. */
  readonly size?: number;
}

function originOf(url: string, size: number, headers: Headers, head: Blob): UrlOrigin {
  const version = versionOf(headers);
  // With no version to go by, bytes cached from an earlier opening cannot be trusted.
  const id = `${url}:${size}:${version.etag ?? version.lastModified ?? Math.random()}`;
  return { kind: 'url', id, url, size, head, ...version };
}

async function wholeFile(url: string, answer: Answer): Promise<UrlOrigin> {
  const isTooLong = (contentLengthOf(answer.headers) ?? 0) > failures.WHOLE_FILE_BYTES;
  const whole = isTooLong ? null : await bodyUpTo(answer, failures.WHOLE_FILE_BYTES);
  answer.discard();
  if (!whole) throw failures.noRanges();
  return originOf(url, whole.size, answer.headers, whole);
}

/** Where `Content-Range` is hidden. HEAD may be refused, or give the gzipped length. */
async function hiddenSize(url: string, first: Headers, signal?: AbortSignal): Promise<number> {
  async function ask(range: string): Promise<Answer> {
    const answer = await request(url, { range, signal });
    if (!isOtherVersion(versionOf(first), answer.headers)) return answer;
    answer.discard();
    throw failures.changed();
  }
  const stated = await request(url, { method: 'HEAD', signal }).then(
    ({ headers }) => contentLengthOf(headers),
    () => undefined,
  );
  if (stated) {
    const end = await ask(`${stated - 1}-${stated}`);
    if ((await bodyUpTo(end, 1))?.size === 1 && end.status === 206) return stated;
  }
  const all = await ask('0-');
  all.discard();
  const size = contentLengthOf(all.headers);
  if (size === undefined) throw failures.noRanges();
  return size;
}

async function probeOnce(url: string, options: ProbeOptions): Promise<UrlOrigin> {
  const { signal, headBytes = HEAD_BYTES } = options;
  forgetRedirect(url);
  const answer = await request(url, { range: `0-${headBytes - 1}`, signal });
  const { status, headers } = answer;
  if (status === 416) {
    answer.discard();
    return originOf(url, 0, headers, new Blob());
  }
  if (status !== 206) return wholeFile(url, answer);

  const range = contentRangeOf(headers);
  const head = await bodyUpTo(answer, headBytes);
  if (range && range.first !== 0) throw failures.wrongBytes();
  // The ranges of a file that is stored with a Content-Encoding count other bytes than arrive.
  const isEncoded =
    (headers.get('content-encoding') ?? 'identity') !== 'identity' ||
    head?.size !== (contentLengthOf(headers) ?? head?.size);
  if (!head || isEncoded) return wholeFile(url, await request(url, { signal }));
  const size =
    range?.size ??
    (head.size < headBytes
      ? head.size
      : (options.size ?? (await hiddenSize(url, headers, signal))));
  return originOf(url, size, headers, head);
}

/** A browser reports a refusal across origins and a dead host alike; a blind request tells which. */
async function refusalOf(url: string, signal?: AbortSignal): Promise<Error | undefined> {
  if (typeof location === 'undefined' || new URL(url).origin === location.origin) return undefined;
  const blind = { method: 'HEAD', mode: 'no-cors', cache: 'no-store', signal } as const;
  if (await fetch(url, blind).catch(() => false)) return failures.crossOriginRefusal(url);
  const isMixed = location.origin.startsWith('https:') && url.startsWith('http:');
  return isMixed ? failures.mixedContent() : undefined;
}

/** Retries the first contact with an address, and names the cause if the browser hides it. */
export function contacting<Result>(
  url: string,
  attempt: () => Promise<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  let silences = 0;
  return retrying(
    () =>
      attempt().catch(async (error: unknown) => {
        if (!(error instanceof failures.NoAnswer) || ++silences < 3) throw error;
        throw (await refusalOf(url, signal)) ?? error;
      }),
    signal,
  );
}

export const urlOrigin = (url: string, options: ProbeOptions = {}): Promise<UrlOrigin> =>
  contacting(url, () => probeOnce(url, options), options.signal);
