// Who may ask the server for data. `backend/http-transport.ts` is the page's side of this.
import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { warn } from './terminal';

const KEY_BYTES = 32;

/** The user's own random key, made at the first start. */
export async function userKey(): Promise<Buffer> {
  const home = process.env.XDG_STATE_HOME || join(homedir(), '.local', 'state');
  const path = join(home, 'ckptscope', 'key');
  const kept = await readFile(path).catch(() => undefined);
  if (kept?.length === KEY_BYTES) return kept;
  const key = randomBytes(KEY_BYTES);
  try {
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await writeFile(path, key, { mode: 0o600 });
  } catch {
    warn(`${path} cannot be written, so an open page will need the new link after a restart.`);
  }
  return key;
}

export class Access {
  /** Public, and new at each start. */
  readonly salt = randomBytes(16).toString('hex');
  /** For pages that have the secret: it gives the next one, for the same paths on the same port. */
  readonly renewal: Buffer;
  readonly secret: string;

  constructor(key: Buffer, port: number, paths: readonly string[]) {
    const served = JSON.stringify([port, paths]);
    this.renewal = createHmac('sha256', key).update(served).digest();
    this.secret = createHmac('sha256', this.renewal).update(this.salt).digest('hex');
  }

  allows(offered: string | null): boolean {
    const [theirs, own] = [Buffer.from(offered ?? ''), Buffer.from(this.secret)];
    return theirs.length === own.length && timingSafeEqual(theirs, own);
  }
}
