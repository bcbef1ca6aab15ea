// Walks a batch through its run, one checkpoint at a time, so that each byte is read once and what
// is held does not grow with the number of checkpoints.
import { checkRange } from '../../bytes/source';
import { DTYPES, bytesFor } from '../../model/dtypes';
import { isCancelled, toScopeError } from '../../model/errors';
import type { Exact } from '../../model/measurements';
import type { Origin } from '../../model/origin';
import { countOf, type Box } from '../../model/tensor';
import { BLOCK_VALUES } from '../../values/blocks';
import { readRanges } from '../../values/ranges';
import { exactAt, readBlocks, readRange, readStored, storedTypeOf } from '../../values/read';
import type { Readable } from '../../values/read';
import { BlockCutter } from '../../values/units';
import type { Part, Reading, Stretch } from './batch';
import { HEAD_VALUES, sampleOfBytes, sampleOfFloats } from './samples';
import { Visit, type Trail } from './visit';

export interface WalkContext {
  readonly signal: AbortSignal;
  yieldIfDue(): Promise<void>;
  report(reading: Reading): void;
}

interface Stop extends Stretch {
  readonly length: number;
  readonly visit: Visit;
}

function failureOf(error: unknown): string {
  if (isCancelled(error)) throw error;
  return toScopeError(error).message;
}

async function readHead(tensor: Readable, signal: AbortSignal): Promise<Exact[]> {
  const head: Exact[] = [];
  const count = Math.min(countOf(tensor.shape), HEAD_VALUES);
  for await (const block of readRange(tensor, 0, count, signal)) {
    head.push(...Array.from(block.values, (_, at) => exactAt(block, at)));
  }
  return head;
}

async function visitBox(
  visit: Visit,
  { tensor, box }: { tensor: Readable; box: Box },
  context: WalkContext,
): Promise<void> {
  const options = { box, signal: context.signal };
  const dtype = storedTypeOf(tensor);
  for await (const block of dtype ? readStored(tensor, options) : readBlocks(tensor, options)) {
    visit.take(
      'bytes' in block ? { dtype: dtype!, bytes: block.bytes } : sampleOfFloats(block.values),
    );
    await context.yieldIfDue();
  }
}

/** Reads the stretches of one origin in the order in which they lie. */
async function visitStops(origin: Origin, stops: Stop[], context: WalkContext): Promise<void> {
  stops.sort((a, b) => a.offset - b.offset);
  const cutter = new BlockCutter();
  let finished = 0;
  try {
    for await (const { range, at, bytes } of readRanges(origin, stops, context.signal)) {
      const { visit, dtype, length } = range;
      const { blockBytes, blockValues } = DTYPES[dtype];
      if (at === 0) cutter.begin(length / blockBytes, BLOCK_VALUES / blockValues, blockBytes);
      for (const block of cutter.cut(bytes)) visit.take(sampleOfBytes(dtype, block));
      if (at + bytes.length === length) {
        context.report(visit.finish());
        finished++;
      }
      await context.yieldIfDue();
    }
  } catch (error) {
    const failure = failureOf(error);
    for (const { visit } of stops.slice(finished)) context.report(visit.fail(failure));
  }
}

async function visitAll(visits: readonly Visit[], context: WalkContext): Promise<void> {
  const origins = new Map<string, Stop[]>();
  for (const visit of visits) {
    const { link, trail } = visit;
    try {
      if (typeof link.head === 'object') visit.head = await readHead(link.head, context.signal);
      if ('tensor' in link) await visitBox(visit, link, context);
      else if (trail.count > 0) {
        const { origin, offset, dtype } = link;
        const length = bytesFor(dtype, trail.count);
        checkRange(origin.size, offset, length);
        if (!origins.has(origin.id)) origins.set(origin.id, []);
        origins.get(origin.id)!.push({ origin, offset, dtype, length, visit });
        continue;
      }
      context.report(visit.finish());
    } catch (error) {
      context.report(visit.fail(failureOf(error)));
    }
  }
  for (const stops of origins.values()) await visitStops(stops[0]!.origin, stops, context);
}

/** Kept between batches: fresh memory costs a page fault for every 4 KiB, and is collected late. */
let spareArena: Uint8Array | undefined;
const ARENA_BYTES = 56 * 2 ** 20;

export async function walk(parts: readonly Part[], context: WalkContext): Promise<void> {
  let arena: Uint8Array | undefined;
  let used = 0;
  function allocate(length: number): Uint8Array {
    if (!arena) [arena, spareArena] = [spareArena ?? new Uint8Array(ARENA_BYTES), undefined];
    if (used + length > arena.length) return new Uint8Array(length);
    const bytes = arena.subarray(used, used + length);
    used += Math.ceil(length / 16) * 16;
    return bytes;
  }

  const trails: Trail[] = parts.map(({ count, links }, part) => ({ part, count, links }));
  const depth = trails.reduce((most, { links }) => Math.max(most, links.length), 0);
  // Counted from the end, since tensors more often join a run than leave it.
  for (let left = depth; left > 0; left--) {
    const visits = trails
      .filter(({ links }) => links.length >= left)
      .map((trail) => new Visit(trail, trail.links.length - left, allocate));
    await visitAll(visits, context);
  }
  spareArena ??= arena;
}
