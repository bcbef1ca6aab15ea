// Deflate only reads forward. A read resumes where an earlier one stopped, else at a mark left on the way.
import { LRUCache } from 'lru-cache';
import { ScopeError } from '../../model/errors';
import type { InflatedOrigin, Origin, Span } from '../../model/origin';
import { Inflater, PUSH_BYTES } from './inflater';
import { checkRange, collect, type ByteSource } from '../source';

const MiB = 2 ** 20;
const MARKS_PER_STREAM = 256;
const MARK_BYTES = 96 * 1024;

interface Mark {
  readonly inflater: Inflater;
  readonly consumed: number;
  readonly produced: number;
}

interface Reading {
  readonly id: string;
  readonly inflater: Inflater;
  consumed: number;
  produced: number;
  /** Read from the file and not yet inflated. */
  input: Uint8Array;
  /** The latest output, which ends at `produced`. */
  output: Uint8Array[];
}

const lengthOf = (chunks: readonly Uint8Array[]): number =>
  chunks.reduce((length, chunk) => length + chunk.length, 0);

const marksById = new LRUCache<string, readonly Mark[]>({
  maxSize: 32 * MiB,
  sizeCalculation: (marks) => marks.length * MARK_BYTES,
});

const paused = new LRUCache<Reading, Reading>({
  max: 256,
  maxSize: 64 * MiB,
  sizeCalculation: ({ inflater, input, output }) =>
    inflater.heldBytes + input.length + lengthOf(output),
});

export function inflatedOrigin(
  compression: InflatedOrigin['compression'],
  span: Span,
  size: number,
): InflatedOrigin {
  return { kind: 'inflated', id: `${span.origin.id}@${span.offset}~`, size, compression, span };
}

function readingNear({ id, compression }: InflatedOrigin, offset: number): Reading {
  const mark = marksById.get(id)?.findLast(({ produced }) => produced <= offset);
  let best: Reading | undefined;
  for (const reading of paused.values()) {
    const fits = reading.id === id && reading.produced - lengthOf(reading.output) <= offset;
    if (fits && reading.produced >= ((best ?? mark)?.produced ?? 0)) best = reading;
  }
  if (best) {
    paused.delete(best);
    return best;
  }
  const inflater = mark?.inflater.copy() ?? new Inflater(compression);
  const { consumed = 0, produced = 0 } = mark ?? {};
  return { id, inflater, consumed, produced, input: new Uint8Array(), output: [] };
}

function inflateMore(reading: Reading, markSpacing: number): void {
  const { id, inflater } = reading;
  const input = reading.input.subarray(0, PUSH_BYTES);
  const output: Uint8Array[] = [];
  inflater.push(input, (chunk) => output.push(chunk));
  reading.input = reading.input.subarray(input.length);
  reading.output = output;
  const consumed = (reading.consumed += input.length);
  const produced = (reading.produced += lengthOf(output));
  const marks = marksById.get(id) ?? [];
  if (produced >= (marks.at(-1)?.produced ?? 0) + markSpacing)
    marksById.set(id, [...marks, { inflater: inflater.copy(), consumed, produced }]);
}

export function inflatedSource(
  origin: InflatedOrigin,
  sourceOf: (origin: Origin) => ByteSource,
): ByteSource {
  const { span, size } = origin;
  const markSpacing = Math.max(MiB, size / MARKS_PER_STREAM);

  function readInput(reading: Reading, end: number, signal?: AbortSignal): Promise<Uint8Array> {
    const left = span.length - reading.consumed;
    if (left === 0)
      throw new ScopeError('malformed', 'Its compressed data is shorter than its directory says.');
    const likely = ((end - reading.produced) * span.length) / size;
    const length = Math.min(Math.ceil(likely) + PUSH_BYTES, 4 * MiB, left);
    return sourceOf(span.origin).read(span.offset + reading.consumed, length, signal);
  }

  async function* stream(
    offset: number,
    length: number,
    signal?: AbortSignal,
  ): AsyncIterable<Uint8Array> {
    checkRange(size, offset, length);
    if (length === 0) return;
    const end = offset + length;
    const reading = readingNear(origin, offset);
    let isSound = true;
    try {
      for (;;) {
        let start = reading.produced - lengthOf(reading.output);
        for (const chunk of reading.output) {
          const part = chunk.subarray(Math.max(offset - start, 0), Math.max(end - start, 0));
          start += chunk.length;
          if (part.length > 0) yield part;
        }
        if (reading.produced >= end) return;
        signal?.throwIfAborted();
        if (reading.input.length === 0) reading.input = await readInput(reading, end, signal);
        isSound = false;
        inflateMore(reading, markSpacing);
        isSound = true;
      }
    } finally {
      if (isSound) paused.set(reading, reading);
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
