// Opening a stream costs a browser as much as reading two megabytes of it. So where reads follow one
// another through a file, a stream is opened past what was asked for, and kept for the next.
import { ScopeError } from '../model/errors';
import type { BlobOrigin } from '../model/origin';

const MiB = 2 ** 20;
/** Small enough to be still in the core's cache when it is measured. */
const CHUNK_BYTES = MiB;
/** What Chromium has already read ahead, so that skipping it costs little. */
const GAP_BYTES = 2 * MiB;
/** Longer reads repay a stream of their own, and shorter sequences may be a header's. */
const AHEAD = { belowBytes: 16 * MiB, afterBytes: MiB, factor: 8 };
const MOST_TRAILS = 8;
/** An open stream holds memory, and on Windows keeps its file from being deleted. */
const IDLE_MS = 250;

export function gone(): never {
  throw new ScopeError(
    'unavailable',
    'The file was deleted or rewritten after it was opened. Open it again.',
  );
}

// Chromium collects a reader that only a waiting function holds, and its read then never ends.
const openStreams = new Set<BlobStream>();
/** Fresh memory is a page fault for every 4 KiB. */
let spareBuffer: ArrayBuffer | undefined;

class BlobStream {
  /** The latest bytes, which end at `position`. */
  chunk: Uint8Array<ArrayBuffer>;

  constructor(
    private readonly reader: ReadableStreamBYOBReader,
    public position: number,
    readonly end: number,
  ) {
    this.chunk = new Uint8Array(spareBuffer ?? new ArrayBuffer(CHUNK_BYTES), 0, 0);
    spareBuffer = undefined;
    openStreams.add(this);
  }

  /** Undefined in older Safari, whose blobs cannot be read into a given buffer. */
  static open(blob: Blob, from: number, to: number): BlobStream | undefined {
    try {
      return new BlobStream(blob.slice(from, to).stream().getReader({ mode: 'byob' }), from, to);
    } catch {
      return undefined;
    }
  }

  get start(): number {
    return this.position - this.chunk.length;
  }

  async advance(): Promise<void> {
    const min = Math.min(this.end - this.position, CHUNK_BYTES);
    const { value } = await this.reader
      .read(new Uint8Array(this.chunk.buffer), { min })
      .catch(gone);
    if (!value?.length) gone();
    this.chunk = value;
    this.position += value.length;
  }

  close(): void {
    void this.reader.cancel().catch(() => undefined);
    if (this.chunk.buffer.byteLength > 0) spareBuffer = this.chunk.buffer;
    openStreams.delete(this);
  }
}

/** Reads that followed one another, and the stream that is open beyond them. */
interface Trail {
  readonly id: string;
  readonly from: number;
  readonly to: number;
  readonly stream?: BlobStream;
}

/** The oldest first, each with the timer that ends it. */
const trails = new Map<Trail, ReturnType<typeof setTimeout>>();

function take(trail: Trail): BlobStream | undefined {
  clearTimeout(trails.get(trail));
  trails.delete(trail);
  return trail.stream;
}

function leave(trail: Trail): void {
  trails.set(
    trail,
    setTimeout(() => take(trail)?.close(), IDLE_MS),
  );
  if (trails.size > MOST_TRAILS) take(trails.keys().next().value!)?.close();
}

/** The bytes of a range that is not empty. Returns false at once where the browser cannot stream them. */
export async function* streamBlob(
  { id, blob, size }: BlobOrigin,
  offset: number,
  end: number,
  signal?: AbortSignal,
): AsyncGenerator<Uint8Array, boolean> {
  const trail = [...trails.keys()].findLast(
    (one) =>
      one.id === id && offset >= (one.stream?.start ?? one.to) && offset <= one.to + GAP_BYTES,
  );
  const from = trail?.from ?? offset;
  const isAhead = end - offset < AHEAD.belowBytes && offset - from >= AHEAD.afterBytes;
  const reach = isAhead ? Math.min(size, end + (offset - from) * AHEAD.factor) : end;
  let stream = trail && take(trail);
  let [at, isSound] = [offset, true];
  try {
    while (at < end) {
      signal?.throwIfAborted();
      if (!stream || at >= stream.end) {
        stream?.close();
        if (!(stream = BlobStream.open(blob, at, reach))) return false;
      }
      isSound = false;
      while (stream.position <= at) await stream.advance();
      isSound = true;
      const bytes = stream.chunk.subarray(at - stream.start, end - stream.start);
      at += bytes.length;
      yield bytes;
    }
    return true;
  } finally {
    const isKept = isSound && at === end && end < stream!.end;
    if (!isKept) stream?.close();
    if (isKept || at - from >= AHEAD.afterBytes)
      leave({ id, from, to: at, stream: isKept ? stream : undefined });
  }
}
