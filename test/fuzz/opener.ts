import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { bundle } from './bundle';
import { guarded, type Caps } from './guard';
import type { Opened } from './open-worker';

/** Opens sets of files, one after another, on a new thread under caps. */
export async function guardedOpener() {
  const folder = mkdtempSync(join(tmpdir(), 'ckptscope-opener-'));
  const script = await bundle(join(import.meta.dirname, 'open-worker.ts'), folder);
  return {
    async open(sets: Record<string, Uint8Array>[], caps: Caps) {
      let outcomes: Opened[] = [];
      await guarded<Opened[]>(script, sets, caps, (message) => Boolean((outcomes = message)));
      return outcomes;
    },
    close: () => rmSync(folder, { recursive: true }),
  };
}
