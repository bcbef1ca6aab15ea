// The cache of measurements in the browser's IndexedDB, whose transactions keep tabs apart.
import { openDB, type DBSchema, type IDBPDatabase } from 'idb';
import { CACHE_FORMAT, type Holding, type Shelf } from '../engine/cache/shelf';

const MOST_BYTES = 256 * 2 ** 20;
const STORES = ['folders', 'files'] as const;

interface Schema extends DBSchema {
  folders: { key: string; value: Holding };
  files: { key: string; value: Uint8Array[] };
}

const connect = async (): Promise<IDBPDatabase<Schema>> =>
  openDB<Schema>(`ckptscope-${CACHE_FORMAT}`, 1, {
    upgrade(database) {
      for (const name of STORES) database.createObjectStore(name);
    },
    blocking: (_, __, { target }) => (target as IDBDatabase).close(),
  });

/** Where the browser allows no storage, each method rejects. */
export function browserShelf(): Shelf {
  const connection = connect();
  connection.catch(() => undefined);

  /** Undefined takes the folder away. */
  async function edit(
    folder: string,
    change: (files: Uint8Array[]) => Uint8Array[] | undefined,
  ): Promise<void> {
    const transaction = (await connection).transaction(STORES, 'readwrite');
    const [folders, store] = [transaction.objectStore('folders'), transaction.objectStore('files')];
    const editing = store.get(folder).then((before = []): Promise<unknown> => {
      const files = change(before);
      if (!files) return Promise.all([store.delete(folder), folders.delete(folder)]);
      const bytes = files.reduce((sum, { length }) => sum + length, 0);
      const holding = { folder, bytes, usedMs: Date.now() };
      return Promise.all([store.put(files, folder), folders.put(holding, folder)]);
    });
    await Promise.all([editing, transaction.done]);
  }

  async function noteUse(folder: string): Promise<void> {
    const { store, done } = (await connection).transaction('folders', 'readwrite');
    const noting = store
      .get(folder)
      .then((holding) => holding && store.put({ ...holding, usedMs: Date.now() }, folder));
    await Promise.all([noting, done]);
  }

  return {
    mostBytes: MOST_BYTES,
    list: async () => (await connection).getAll('folders'),
    async read(folder) {
      const files = await (await connection).get('files', folder);
      if (files) noteUse(folder).catch(() => undefined);
      return files ?? [];
    },
    add: (folder, file) => edit(folder, (files) => [...files, file]),
    remove: (folder) => edit(folder, () => undefined),
  };
}

/** Gives how many bytes it held. */
export async function clearBrowserShelf(): Promise<number> {
  const database = await connect();
  const transaction = database.transaction(STORES, 'readwrite');
  const [holdings] = await Promise.all([
    transaction.objectStore('folders').getAll(),
    ...STORES.map((name) => transaction.objectStore(name).clear()),
    transaction.done,
  ]).finally(() => database.close());
  return holdings.reduce((sum, { bytes }) => sum + bytes, 0);
}
