import { fstatSync, readSync, type Stats } from 'node:fs';
import { open, stat, type FileHandle } from 'node:fs/promises';
import { isMainThread } from 'node:worker_threads';
import { checkRange, type ByteSource } from '../bytes/source';
import { bufferPool } from '../bytes/wasm';
import { ScopeError } from '../model/errors';
import type { PathOrigin } from '../model/origin';

const CHUNK_BYTES = 2 * 2 ** 20;

/** What is read into these, the kernels take without a copy. */
const leaseChunk = bufferPool(CHUNK_BYTES, 10);

const LOG = /tfevents[^/]*$|\.(csv|tsv|jsonl|ndjson|log)$/i;

const changed = (): ScopeError =>
  new ScopeError(
    'unavailable',
    'The file was deleted or rewritten after it was opened. Open it again.',
  );

export async function pathOrigin(path: string): Promise<PathOrigin> {
  // A writer can set the date of a file back, and not the date of that change.
  const { size, mtimeMs, ctimeMs } = await stat(path);
  return {
    kind: 'path',
    id: `${path}:${size}:${mtimeMs}:${ctimeMs}`,
    size,
    path,
    modifiedMs: mtimeMs,
    mayGrow: LOG.test(path),
  };
}

async function openHandle({ path }: PathOrigin): Promise<FileHandle> {
  return open(path).catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'ENOENT'
      ? changed()
      : new ScopeError('unavailable', `It cannot be read: ${error.code}.`);
  });
}

interface OpenFile {
  read(
    target: Uint8Array,
    at: number,
    length: number,
    offset: number,
  ): Promise<{ bytesRead: number }>;
  stat(): Promise<Stats>;
}

/** A worker has nothing else to do during a long read, and spares itself the hand-over to another thread. */
const blocking = ({ fd }: FileHandle): OpenFile => ({
  read: async (...range) => ({ bytesRead: readSync(fd, ...range) }),
  stat: async () => fstatSync(fd),
});

async function fill(
  handle: OpenFile,
  origin: PathOrigin,
  target: Uint8Array,
  offset: number,
): Promise<Uint8Array> {
  for (let filled = 0; filled < target.length;) {
    const wanted = Math.min(target.length - filled, 2 ** 30);
    const { bytesRead } = await handle.read(target, filled, wanted, offset + filled);
    if (bytesRead === 0) throw changed();
    filled += bytesRead;
  }
  // Checked after the read, so that no value comes from a file that was rewritten during it.
  const { size, mtimeMs } = await handle.stat();
  const hasGrown = origin.mayGrow && size > origin.size;
  if (!hasGrown && (size !== origin.size || mtimeMs !== origin.modifiedMs)) throw changed();
  return target;
}

/** File handles, because Node 20's `openAsBlob` gets sizes past 4 GiB wrong. */
export function pathSource(origin: PathOrigin): ByteSource {
  return {
    origin,
    size: origin.size,
    async read(offset, length, signal) {
      checkRange(origin.size, offset, length);
      signal?.throwIfAborted();
      const handle = await openHandle(origin);
      return fill(handle, origin, new Uint8Array(length), offset).finally(() => handle.close());
    },
    async *stream(offset, length, signal) {
      checkRange(origin.size, offset, length);
      const handle = await openHandle(origin);
      const file = isMainThread ? handle : blocking(handle);
      const { bytes: buffer, release } = leaseChunk();
      try {
        for (let done = 0; done < length; done += buffer.length) {
          signal?.throwIfAborted();
          yield await fill(file, origin, buffer.subarray(0, length - done), offset + done);
        }
      } finally {
        release();
        await handle.close();
      }
    },
  };
}
