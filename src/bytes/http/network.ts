// How this thread reaches hosts. Credentials live here alone, so that no origin, link or cache can hold one.
import { ScopeError } from '../../model/errors';

export const HUB = 'https://huggingface.co';

export interface Network {
  fetch(url: string, init: RequestInit): Promise<Response>;
  /** The keys that begin with `prefix`, one page at a time. */
  listBucket(bucket: string, prefix: string, signal: AbortSignal): AsyncIterable<readonly string[]>;
}

let network: Network = {
  fetch: (url, init) => fetch(url, init),
  listBucket() {
    throw new ScopeError(
      'unsupported',
      `A page cannot sign in to a bucket. Run "ckptscope s3://…", or give the object's https address, public or signed.`,
    );
  },
};
let hubToken = '';

/** The command supplies its own, which knows buckets, proxies and certificates. */
export function reachHostsWith(own: Network): void {
  network = own;
}

export function setHubToken(token: string): void {
  hubToken = token.trim();
}

export const hasHubToken = (): boolean => hubToken !== '';

export const isOnHub = (url: string): boolean => url.startsWith(`${HUB}/`);

/** `fetch` itself drops the token where a redirect leaves the host. */
export async function fetchFrom(url: string, init: RequestInit): Promise<Response> {
  const headers = new Headers(init.headers);
  if (hubToken && isOnHub(url)) {
    // `Headers` would quote a value that it refuses.
    if (!/^[!-~]+$/.test(hubToken))
      throw new ScopeError(
        'unavailable',
        'The Hugging Face token holds a space or a letter that no token has.',
      );
    headers.set('Authorization', `Bearer ${hubToken}`);
  }
  return network.fetch(url, { ...init, headers });
}

export const listBucket: Network['listBucket'] = (...request) => network.listBucket(...request);
