// Measurements on disk. Each checkpoint has a folder, named by the ids of its tensors, which change
// with its files. A writer only ever adds whole files to that, so several need no lock.
import { createHash, randomUUID } from 'node:crypto';
import { mkdir, readdir, readFile, rename, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { version } from '../../package.json';
import { mapConcurrently } from '../bytes/concurrently';
import { stableId } from '../bytes/stable-id';
import { groupBy } from '../formats/paths';
import { checkpointsOf, everyTensorOf, type Catalog, type Checkpoint } from '../model/checkpoint';
import type { MeasurementStore } from '../model/measurement-store';
import type { Change } from '../model/measurements';
import { memoised } from '../model/memo';
import { hasValues } from '../model/tensor';
import { warn } from './terminal';

const FORMAT = 'measurements-v1';
const MOST_BYTES = 4 * 2 ** 30;
const SUM_BYTES = 32;
const AT_ONCE = 16;

type Entry = Change & { readonly value: object };

export const usualCacheFolder = (): string =>
  join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'ckptscope');

const idsOf = (checkpoint: Checkpoint): string[] => [
  ...everyTensorOf(checkpoint).flatMap((tensor) => (hasValues(tensor) ? tensor.id : [])),
  ...(checkpoint.checksums ?? []).map(({ id }) => id),
];

/** Another release may measure otherwise. */
const folderOf = memoised((checkpoint: Checkpoint) => stableId(version, idsOf(checkpoint)));

const ownersIn = memoised(
  (catalog: Catalog) =>
    new Map(
      checkpointsOf(catalog)
        .filter(({ gone }) => !gone)
        .flatMap((checkpoint) => idsOf(checkpoint).map((id) => [id, checkpoint] as const)),
    ),
);

const sumOf = (bytes: Uint8Array): Buffer => createHash('sha256').update(bytes).digest();

async function entriesIn(path: string): Promise<Entry[]> {
  const bytes = await readFile(path);
  const body = bytes.subarray(SUM_BYTES);
  if (sumOf(body).equals(bytes.subarray(0, SUM_BYTES))) return deserialize(body) as Entry[];
  await rm(path);
  return [];
}

/** Whatever goes wrong here costs only time: what cannot be recalled is measured again. */
export class Cache {
  private readonly root: string;
  private readonly recalls = new WeakMap<Checkpoint, Promise<void>>();
  private readonly recalled = new WeakSet<object>();
  private savedUpTo = 0;
  private saving = Promise.resolve();
  private bytesSinceTrim = Infinity;
  /** Something could not be written. */
  hasFailed = false;

  constructor(
    folder: string,
    private readonly store: MeasurementStore,
    private readonly mostBytes = MOST_BYTES,
  ) {
    this.root = join(folder, FORMAT);
  }

  async recall(catalog: Catalog): Promise<void> {
    await mapConcurrently(checkpointsOf(catalog), AT_ONCE, (checkpoint) => {
      if (!this.recalls.has(checkpoint)) this.recalls.set(checkpoint, this.read(checkpoint));
      return this.recalls.get(checkpoint)!;
    });
  }

  /** Writes what has been measured since the last call. */
  save(catalog: Catalog): Promise<void> {
    return (this.saving = this.saving
      .then(() => this.write(catalog))
      .catch((error: NodeJS.ErrnoException) => {
        if (!this.hasFailed) warn(`${this.root}: the cache cannot be written (${error.code}).`);
        this.hasFailed = true;
      }));
  }

  private async read(checkpoint: Checkpoint): Promise<void> {
    const folder = join(this.root, folderOf(checkpoint));
    const names = await readdir(folder).catch(() => []);
    for (const name of names.filter((it) => it.endsWith('.bin'))) {
      for (const entry of await entriesIn(join(folder, name)).catch(() => [])) {
        this.recalled.add(entry.value);
        this.store.put(entry, entry.value);
      }
    }
    if (names.length > 0) await utimes(folder, new Date(), new Date()).catch(() => undefined);
  }

  private async write(catalog: Catalog): Promise<void> {
    const measurements = this.store.current;
    const changes = measurements.changesSince(this.savedUpTo) ?? [];
    this.savedUpTo = measurements.revision;
    const entries = changes.flatMap(({ kind, key }) => {
      const value = measurements[kind].get(key);
      // A failure to read may pass, so it is never kept.
      const isLasting = typeof value === 'object' && !('obstacle' in value && value.obstacle);
      return isLasting && !this.recalled.has(value) ? { kind, key, value } : [];
    });
    // A delta lies with the later of its two tensors.
    const owned = groupBy(entries, ({ key }) => ownersIn(catalog).get(key.split('>').at(-1)!));
    await mapConcurrently([...owned], AT_ONCE, async ([checkpoint, own]) => {
      if (!checkpoint) return;
      const folder = join(this.root, folderOf(checkpoint));
      const [body, path] = [serialize(own), join(folder, randomUUID())];
      await mkdir(folder, { recursive: true, mode: 0o700 });
      await writeFile(path, [sumOf(body), body], { mode: 0o600 });
      await rename(path, `${path}.bin`);
      this.bytesSinceTrim += body.length;
    });
    if (entries.length > 0 && this.bytesSinceTrim > this.mostBytes / 16) await this.trim();
  }

  /** Removes the checkpoints that were used longest ago. Another writer may be doing the same. */
  private async trim(): Promise<void> {
    this.bytesSinceTrim = 0;
    const names = await readdir(this.root).catch(() => []);
    const folders = await mapConcurrently(names, AT_ONCE, async (name) => {
      const path = join(this.root, name);
      const files = (await readdir(path).catch(() => [])).map((file) => join(path, file));
      const all = await Promise.all([path, ...files].map((it) => stat(it).catch(() => undefined)));
      const bytes = all.reduce((sum, info) => sum + (info?.size ?? 0), 0);
      return { path, bytes, usedMs: all[0]?.mtimeMs ?? 0 };
    });
    let keptBytes = 0;
    for (const { path, bytes } of folders.sort((a, b) => b.usedMs - a.usedMs))
      if ((keptBytes += bytes) > this.mostBytes) await rm(path, { recursive: true, force: true });
  }
}
