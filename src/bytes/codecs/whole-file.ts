// Files that are compressed as a whole.
import { checkLimit } from '../../model/limits';
import type { Compression, InflatedOrigin } from '../../model/origin';
import type { ByteSource } from '../source';
import { hasMagic } from '../view';
import { decompressorOf } from './codecs';
import { inflatedOrigin, Marks } from './inflated';
import { DecompressedStream } from './stream';

/** Only a long run of one pattern packs so tightly. */
const BOMB_RATIO = 500;

export function compressionOf(head: Uint8Array): Compression | undefined {
  // A safetensors file begins with the length of its header, which may be any of these numbers.
  if (hasMagic(head, '\0\0\0\0{', 4)) return undefined;
  if (hasMagic(head, '\x1f\x8b\x08')) return 'gzip';
  // Parallel zstd begins with a frame that decoders skip.
  const isSkippable = (head[0] ?? 0) >> 4 === 5 && hasMagic(head, '\x2a\x4d\x18', 1);
  return isSkippable || hasMagic(head, '\x28\xb5\x2f\xfd') ? 'zstd' : undefined;
}

/** Up to `length` of the first bytes that it holds. */
export async function decompressedHead(
  source: ByteSource,
  compression: Compression,
  length: number,
  signal: AbortSignal,
): Promise<Uint8Array> {
  const stream = new DecompressedStream(await decompressorOf(compression), 0, source.size);
  let head = new Uint8Array();
  const take = (output: Uint8Array): void => void (head = output.slice(0, length));
  try {
    while (head.length === 0 && (await stream.next(source, take, 0, signal)));
    return head;
  } finally {
    await stream.rest();
    stream.decompressor.close?.();
  }
}

interface Options {
  readonly signal: AbortSignal;
  readonly progress: (doneBytes: number) => Promise<void>;
}

/**
 * Goes through the file once, for its size and its checksum, and keeps nothing but marks to resume at.
 * Of a file that is cut short, it gives the part that is there.
 */
export async function decompressed(
  source: ByteSource,
  compression: Compression,
  { signal, progress }: Options,
): Promise<{ origin: InflatedOrigin; isWhole: boolean }> {
  const span = { origin: source.origin, offset: 0, length: source.size };
  const marks = new Marks(inflatedOrigin(compression, span, source.size));
  const stream = new DecompressedStream(await decompressorOf(compression), 0, source.size);
  let size = 0;
  const take = (output: Uint8Array): void => void (size += output.length);
  try {
    while (await stream.next(source, take, undefined, signal)) {
      checkLimit('decompressedBytes', size);
      if (size > BOMB_RATIO * stream.position) checkLimit('bombBytes', size);
      marks.offer(stream, size);
      await progress(stream.position);
    }
    return {
      origin: inflatedOrigin(compression, span, size),
      isWhole: stream.decompressor.isAtEnd,
    };
  } finally {
    await stream.rest();
    stream.decompressor.close?.();
  }
}
