import { Zip } from '../../bytes/archives/zip';
import { buffered } from '../../bytes/buffered';
import { crc32, joinCrc32 } from '../../bytes/codecs/crc32';
import { placeOf, unsliced } from '../../bytes/joined';
import { sourceOf } from '../../bytes/sources';
import { hasMagic } from '../../bytes/view';
import {
  crcKindOf,
  type Checksum,
  type CrcKind,
  type Member,
  type PlaceCrc,
  type Verification,
} from '../../model/checksums';
import { isCancelled, toScopeError } from '../../model/errors';
import type { Origin, Span } from '../../model/origin';
import { readRanges, type ByteRange } from '../../values/ranges';
import { startSha256 } from './sha256';

const MOST_FAILURES = 64;

export interface VerifyContext {
  readonly signal: AbortSignal;
  /** Awaited for each chunk that is read. */
  advance(bytes: number): Promise<void>;
}

/** A part of a member, whose CRC is known or is still to be read. */
interface Segment extends ByteRange {
  crc: number;
}

const wholeOf = (origin: Origin): Span => unsliced({ origin, offset: 0, length: origin.size });

/** A member's segments in order. `known` are sorted, and those that reach beyond it are of no use. */
function segmentsOf(
  { offset, length }: Span,
  known: readonly PlaceCrc[],
  unread: Segment[],
): Segment[] {
  const segments: Segment[] = [];
  let position = offset;
  function readUpTo(end: number): void {
    if (end === position) return;
    segments.push({ offset: position, length: end - position, crc: 0 });
    unread.push(segments.at(-1)!);
  }
  let at = 0;
  for (let step = 2 ** 30; step >= 1; step /= 2)
    if ((known[at + step - 1]?.[1] ?? Infinity) < offset) at += step;
  for (; (known[at]?.[1] ?? Infinity) < offset + length; at++) {
    const [, start, size, crc] = known[at]!;
    if (start < position || start + size > offset + length) continue;
    readUpTo(start);
    segments.push({ offset: start, length: size, crc });
    position = start + size;
  }
  readUpTo(offset + length);
  return segments;
}

async function verifyMembers(
  members: readonly Member[],
  kind: CrcKind,
  crcs: readonly PlaceCrc[],
  context: VerifyContext,
): Promise<Verification> {
  const known = new Map<string, PlaceCrc[]>();
  for (const place of crcs.toSorted((a, b) => a[1] - b[1] || b[2] - a[2])) {
    if (place[4] === kind && !known.get(place[0])?.push(place)) known.set(place[0], [place]);
  }
  const unread = new Map<string, { origin: Origin; segments: Segment[] }>();
  const parts = members.map(({ span }) => {
    const { origin } = span;
    if (!unread.has(origin.id)) unread.set(origin.id, { origin, segments: [] });
    return segmentsOf(span, known.get(origin.id) ?? [], unread.get(origin.id)!.segments);
  });
  for (const { origin, segments } of unread.values()) {
    for await (const { range, bytes } of readRanges(origin, segments, context.signal)) {
      range.crc = crc32(bytes, range.crc, kind);
      await context.advance(bytes.length);
    }
  }
  const failed = members.filter(
    ({ expected }, at) =>
      parts[at]!.reduce(
        (sum, { crc, length }) => (sum ? joinCrc32(sum, crc, length, kind) : crc),
        0,
      ) !== expected,
  );
  return {
    passed: members.length - failed.length,
    failed: failed
      .slice(0, MOST_FAILURES)
      .map(({ name, span }) => ({ member: name, place: placeOf(span) })),
  };
}

/** Those whose CRC was written: PyTorch can be told to leave it zero. */
async function membersOf(origin: Origin, signal: AbortSignal): Promise<Member[]> {
  const source = buffered(sourceOf(origin));
  if (!hasMagic(await source.read(0, Math.min(source.size, 4), signal), 'PK\x03\x04')) return [];
  const zip = await Zip.open(source, signal);
  const members: Member[] = [];
  for (const entry of zip.entries.values()) {
    if (entry.crc32 !== 0)
      members.push({ name: entry.name, span: await zip.locate(entry), expected: entry.crc32 });
  }
  return members;
}

async function verifySha256(
  { origin, expected }: Checksum,
  context: VerifyContext,
): Promise<Verification> {
  const hash = await startSha256();
  for await (const chunk of sourceOf(origin).stream(0, origin.size, context.signal)) {
    hash.update(chunk);
    await context.advance(chunk.length);
  }
  if (hash.digest('hex') === expected) return { passed: 1, failed: [] };
  return { passed: 0, failed: [{ place: placeOf(wholeOf(origin)) }] };
}

/** Reads only what `crcs` do not cover, or all of the file for a SHA-256. */
export async function verify(
  checksum: Checksum,
  crcs: readonly PlaceCrc[],
  context: VerifyContext,
): Promise<Verification> {
  const { kind, origin, expected = '' } = checksum;
  try {
    if (kind === 'sha256') return await verifySha256(checksum, context);
    const members =
      kind === 'zip'
        ? await membersOf(origin, context.signal)
        : (checksum.members ?? [
            { span: wholeOf(origin), expected: Number.parseInt(expected, 16) },
          ]);
    return await verifyMembers(members, crcKindOf(checksum), crcs, context);
  } catch (error) {
    if (isCancelled(error)) throw error;
    return { passed: 0, failed: [], obstacle: toScopeError(error).message };
  }
}
