import { ScopeError } from '../../model/errors';
import { checkLimit } from '../../model/limits';
import type { InflatedOrigin } from '../../model/origin';
import { inflatedOrigin } from './inflated';
import { Inflater, PUSH_BYTES } from './inflater';
import type { ByteSource } from '../source';
import { viewOf } from '../view';

const TRAILER_BYTES = 8;
/** Only a long run of one pattern packs so tightly. */
const BOMB_RATIO = 500;

const CRC_TABLE = Int32Array.from({ length: 256 }, (_, byte) => {
  for (let bit = 0; bit < 8; bit++) byte = (byte >>> 1) ^ (byte & 1 ? 0xedb88320 : 0);
  return byte;
});

/** fflate checks no checksum, and a flipped bit would pass for a changed value. */
function crc32(bytes: Uint8Array, before: number): number {
  let crc = ~before;
  for (let at = 0; at < bytes.length; at++)
    crc = (CRC_TABLE[(crc ^ (bytes[at] ?? 0)) & 255] ?? 0) ^ (crc >>> 8);
  return ~crc;
}

/** What the first few kilobytes of a gzip file inflate to. */
export function inflatedHead(head: Uint8Array): Uint8Array {
  let first: Uint8Array = new Uint8Array();
  new Inflater('gzip').push(head, (output) => (first = first.length > 0 ? first : output));
  return first;
}

/**
 * Inflates the file once and keeps nothing, since its trailer has the size only modulo 4 GiB.
 * Of a file that is cut short, it gives the part that is there.
 */
export async function gunzipped(
  source: ByteSource,
  { signal, progress }: { signal: AbortSignal; progress: (doneBytes: number) => Promise<void> },
): Promise<{ origin: InflatedOrigin; isWhole: boolean }> {
  const inflater = new Inflater('gzip');
  const members: { end: number; crc: number; size: number }[] = [];
  let member = { crc: 0, size: 0 };
  let [consumed, size] = [0, 0];
  function onOutput(output: Uint8Array): void {
    member = { crc: crc32(output, member.crc), size: member.size + output.length };
    size += output.length;
  }
  function endMember(end: number): void {
    members.push({ end, ...member });
    member = { crc: 0, size: 0 };
  }
  reading: for await (const chunk of source.stream(0, source.size, signal)) {
    for (let at = 0; at < chunk.length; at += PUSH_BYTES) {
      // Copied, because fflate may hold on to its input and the stream reuses its buffer.
      inflater.push(chunk.slice(at, at + PUSH_BYTES), onOutput, endMember);
      checkLimit('decompressedBytes', size);
      if (size > BOMB_RATIO * (consumed + at)) checkLimit('gzipBombBytes', size);
      if ((inflater.end ?? Infinity) < consumed + at - PUSH_BYTES) break reading;
      await progress(consumed + at);
    }
    consumed += chunk.length;
  }
  const { end } = inflater;
  if (end !== undefined) endMember(end);
  for (const { end, crc, size } of members) {
    const trailer = viewOf(await source.read(end - TRAILER_BYTES, TRAILER_BYTES, signal));
    if (trailer.getInt32(0, true) !== crc || trailer.getUint32(4, true) !== size % 2 ** 32)
      throw new ScopeError(
        'malformed',
        'Its gzip checksum is wrong, so it is damaged. Get it again.',
      );
  }
  const span = { origin: source.origin, offset: 0, length: end ?? source.size };
  return { origin: inflatedOrigin('gzip', span, size), isWhole: end !== undefined };
}
