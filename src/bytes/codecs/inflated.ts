// Compressed data only reads forward. A read resumes where an earlier one stopped, else at a mark left
// on the way, else at the start.
import { LRUCache } from 'lru-cache';
import { ENDS_EARLY, ScopeError } from '../../model/errors';
import type { Compression, InflatedOrigin, Origin, Span } from '../../model/origin';
import { checkRange, collect, type ByteSource } from '../source';
import { decompressorOf } from './codecs';
import { STEP_BYTES, type Decompressor } from './decompressor';
import { DecompressedStream } from './stream';

const MiB = 2 ** 20;
const MARKS_PER_STREAM = 256;

interface Mark {
  readonly decompressor: Decompressor;
  readonly position: number;
  readonly produced: number;
}

interface Reader {
  readonly id: string;
  readonly stream: DecompressedStream;
  readonly buffer: Uint8Array;
  produced: number;
  /** The latest output, which lies in `buffer` and ends at `produced`. */
  output: Uint8Array;
}

const marksById = new LRUCache<string, readonly Mark[]>({
  maxSize: 32 * MiB,
  sizeCalculation: (marks) => marks.reduce((sum, mark) => sum + mark.decompressor.heldBytes, 1),
});

const paused = new LRUCache<Reader, Reader>({
  max: 256,
  maxSize: 96 * MiB,
  // One whose window alone is larger may still stay, or each read of it would start over.
  sizeCalculation: ({ stream, buffer }) => Math.min(stream.heldBytes + buffer.length + 1, 64 * MiB),
  dispose: (reader, _, reason) => reason === 'evict' && reader.stream.decompressor.close?.(),
});

export class Marks {
  constructor(private readonly origin: InflatedOrigin) {}

  before(offset: number): Mark | undefined {
    return marksById.get(this.origin.id)?.findLast(({ produced }) => produced <= offset);
  }

  /** Leaves a mark where the stream is, if the last one is far enough behind. */
  offer({ decompressor, position }: DecompressedStream, produced: number): void {
    if (!decompressor.copy || produced < MiB) return;
    const { id, size } = this.origin;
    const marks = marksById.get(id) ?? [];
    const spacing = Math.max(MiB, Math.max(size, produced) / MARKS_PER_STREAM);
    if (produced < (marks.at(-1)?.produced ?? 0) + spacing) return;
    const kept = marks.length < 2 * MARKS_PER_STREAM ? marks : marks.filter((_, at) => at % 2);
    marksById.set(id, [...kept, { decompressor: decompressor.copy(), position, produced }]);
  }
}

export function inflatedOrigin(compression: Compression, span: Span, size: number): InflatedOrigin {
  return { kind: 'inflated', id: `${span.origin.id}@${span.offset}~`, size, compression, span };
}

async function readerNear(origin: InflatedOrigin, offset: number): Promise<Reader> {
  const { id, compression, span, size } = origin;
  const mark = new Marks(origin).before(offset);
  let best: Reader | undefined;
  for (const reader of paused.values()) {
    const fits = reader.id === id && reader.produced - reader.output.length <= offset;
    if (fits && reader.produced >= ((best ?? mark)?.produced ?? 0)) best = reader;
  }
  if (best) {
    paused.delete(best);
    return best;
  }
  const decompressor = mark?.decompressor.copy?.() ?? (await decompressorOf(compression));
  const position = mark?.position ?? span.offset;
  const stream = new DecompressedStream(decompressor, position, span.offset + span.length);
  const buffer = new Uint8Array(Math.min(size, STEP_BYTES));
  return { id, stream, buffer, produced: mark?.produced ?? 0, output: buffer.subarray(0, 0) };
}

const TOO_LONG = 'Its compressed data is longer than its description says.';

export function inflatedSource(
  origin: InflatedOrigin,
  sourceOf: (origin: Origin) => ByteSource,
): ByteSource {
  const { span, size } = origin;
  const marks = new Marks(origin);

  async function advance(reader: Reader, end: number, signal?: AbortSignal): Promise<void> {
    const { stream, buffer } = reader;
    function take(output: Uint8Array): void {
      if (output.length === 0) return;
      if ((reader.produced += output.length) > size) throw new ScopeError('malformed', TOO_LONG);
      buffer.set(output);
      reader.output = buffer.subarray(0, output.length);
    }
    const source = sourceOf(span.origin);
    const likely = Math.ceil(((end - reader.produced) * span.length) / size);
    const before = reader.produced;
    while (reader.produced === before) {
      if (!(await stream.next(source, take, likely, signal)))
        throw new ScopeError('malformed', ENDS_EARLY);
    }
    marks.offer(stream, reader.produced);
    // A checksum follows the last byte, and is checked before that byte is handed out.
    while (reader.produced === size && (await stream.next(source, take, 0, signal)));
  }

  async function* stream(
    offset: number,
    length: number,
    signal?: AbortSignal,
  ): AsyncIterable<Uint8Array> {
    checkRange(size, offset, length);
    if (length === 0) return;
    const end = offset + length;
    const reader = await readerNear(origin, offset);
    let isSound = true;
    try {
      for (;;) {
        const start = reader.produced - reader.output.length;
        const part = reader.output.subarray(Math.max(offset - start, 0), Math.max(end - start, 0));
        if (part.length > 0) yield part;
        if (reader.produced >= end) return;
        signal?.throwIfAborted();
        isSound = false;
        await advance(reader, end, signal);
        isSound = true;
      }
    } finally {
      await reader.stream.rest();
      if (isSound) paused.set(reader, reader);
      else reader.stream.decompressor.close?.();
    }
  }

  return {
    origin,
    size,
    stream,
    async read(offset, length, signal) {
      checkRange(size, offset, length);
      return collect(stream(offset, length, signal), length);
    },
  };
}
