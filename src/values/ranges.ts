import { sourceOf } from '../bytes/sources';
import type { Origin } from '../model/origin';

/** Reading through a gap of this size costs about as much as one more read. */
export const NEAR_BYTES = 256 * 2 ** 10;

/** Reads up to this size are dominated by waiting, so several are begun at once. */
const SMALL_BYTES = 2 ** 20;
const SMALL_READS_AT_ONCE = 6;

export interface ByteRange {
  readonly offset: number;
  readonly length: number;
}

export interface Fragment<Range> {
  readonly range: Range;
  /** Where in the range these bytes begin. */
  readonly at: number;
  /** Valid until the next fragment is asked for. */
  readonly bytes: Uint8Array;
}

interface Extent<Range> {
  readonly offset: number;
  length: number;
  readonly ranges: Range[];
  early?: Promise<Uint8Array>;
}

/** Reads of deflated data that ran at once would each inflate their own way to the same place. */
const isInflated = (origin: Origin): boolean =>
  origin.kind === 'inflated' ||
  (origin.kind === 'joined' && origin.spans.some((span) => isInflated(span.origin)));

function extentsOf<Range extends ByteRange>(ranges: readonly Range[]): Extent<Range>[] {
  const extents: Extent<Range>[] = [];
  for (const range of ranges) {
    const last = extents.at(-1);
    const gap = last ? range.offset - last.offset - last.length : Infinity;
    if (last && gap >= 0 && gap <= NEAR_BYTES) {
      last.length += gap + range.length;
      last.ranges.push(range);
    } else extents.push({ offset: range.offset, length: range.length, ranges: [range] });
  }
  return extents;
}

/** The bytes of ranges, none empty, in the order given. Those that follow closely share one read. */
export async function* readRanges<Range extends ByteRange>(
  origin: Origin,
  ranges: readonly Range[],
  signal?: AbortSignal,
): AsyncGenerator<Fragment<Range>> {
  const source = sourceOf(origin);
  const extents = extentsOf(ranges);
  const atOnce = isInflated(origin) ? 1 : SMALL_READS_AT_ONCE;
  for (const [index, extent] of extents.entries()) {
    for (const next of extents.slice(index, index + atOnce)) {
      if (next.early || next.length > SMALL_BYTES) continue;
      next.early = source.read(next.offset, next.length, signal);
      // Its failure is raised when its turn comes, if that ever does.
      next.early.catch(() => undefined);
    }
    const chunks = extent.early
      ? [await extent.early]
      : source.stream(extent.offset, extent.length, signal);
    extent.early = undefined;
    let position = extent.offset;
    let current = 0;
    for await (const chunk of chunks) {
      const end = position + chunk.length;
      for (let range; (range = extent.ranges[current]) && range.offset < end; current++) {
        const from = Math.max(range.offset, position);
        const to = range.offset + range.length;
        const bytes = chunk.subarray(from - position, to - position);
        yield { range, at: from - range.offset, bytes };
        if (to > end) break;
      }
      position = end;
    }
  }
}
