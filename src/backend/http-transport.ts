// Reaches the command that serves the page, with its secret.
//
// A cookie would go to every port of localhost, so the secret is kept in the storage of this origin.
// Another user may take the port once the command has stopped, so the secret holds for one start of
// the command only, and the key that gives the next start's is neither stored nor ever sent.
import type { Transport } from './backend';
import { QUESTION_TYPE, ROUTES, SALT_HEADER, SECRET } from './routes';

const STORED = 'ckptscope-secret';

/** A browser that is set to keep no data of sites throws here. */
function storage(): Storage | undefined {
  try {
    return localStorage;
  } catch {
    return undefined;
  }
}

async function secretFor(renewal: ArrayBuffer, salt: string): Promise<string> {
  const algorithm = { name: 'HMAC', hash: 'SHA-256' };
  const key = await crypto.subtle.importKey('raw', renewal, algorithm, false, ['sign']);
  const code = await crypto.subtle.sign('HMAC', key, new TextEncoder().encode(salt));
  return Array.from(new Uint8Array(code), (byte) => byte.toString(16).padStart(2, '0')).join('');
}

/** `given` is the secret in the link that the page was opened with. */
export function httpTransport(baseUrl: string, given: string | null): Transport {
  let secret = given ?? storage()?.getItem(STORED) ?? '';
  let accepted: { secret: string; renewal: ArrayBuffer } | undefined;
  const addressOf = (route: string, own: string): URL =>
    new URL(`${route}?${new URLSearchParams({ [SECRET]: own }).toString()}`, baseUrl);

  /** Finds the secret that the command takes now: this page's, another tab's, or a renewed one. */
  async function logIn(signal: AbortSignal): Promise<boolean> {
    const candidates = new Set([secret, storage()?.getItem(STORED) ?? secret]);
    let renewal = accepted?.renewal;
    for (const candidate of candidates) {
      const answer = await fetch(addressOf(ROUTES.renewal, candidate), { signal });
      if (answer.ok) {
        accepted = { secret: (secret = candidate), renewal: await answer.arrayBuffer() };
        storage()?.setItem(STORED, secret);
        return true;
      }
      const salt = answer.headers.get(SALT_HEADER);
      if (salt === null) throw new Error('Something else answers at this address.');
      if (renewal) candidates.add(await secretFor(renewal, salt));
      renewal = undefined;
    }
    return false;
  }

  return {
    baseUrl,
    async send(body, signal) {
      const init = { method: 'POST', headers: { 'Content-Type': QUESTION_TYPE }, body, signal };
      const post = (): Promise<Response> => fetch(addressOf(ROUTES.ask, secret), init);
      let answer = accepted && (await post());
      if (!answer || answer.status === 401) {
        if (!(await logIn(signal))) return null;
        answer = await post();
      }
      if (!answer.ok) throw new Error(await answer.text());
      return new Uint8Array(await answer.arrayBuffer());
    },
  };
}
