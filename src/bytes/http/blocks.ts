// Small reads go through a cache of blocks. Those asked for together and lying near each other
// share a request, and a reader that walks forward gets more and more fetched ahead of it.
import { LRUCache } from 'lru-cache';
import { isCancelled } from '../../model/errors';
import type { UrlOrigin } from '../../model/origin';
import { fetchRange } from './range';
import { collect } from '../source';

const BLOCK_BYTES = 8 * 2 ** 10;
const CACHED_BLOCKS = 2048;
/** A gap of this many blocks is cheaper to fetch than another round trip. */
const GAP_BLOCKS = 8;
const REQUEST_BLOCKS = 512;
const AHEAD_BLOCKS = 128;
/** Browsers fail requests when thousands wait at once. */
const PARALLEL_REQUESTS = 12;

interface Wanted {
  readonly index: number;
  readonly resolve: (block: Uint8Array) => void;
  readonly reject: (error: unknown) => void;
}

/** The blocks that the reads of one turn of the event loop wait for. */
interface Batch {
  readonly wanted: Wanted[];
  readonly signals: Set<AbortSignal | undefined>;
}

const blocks = new LRUCache<string, Promise<Uint8Array>>({ max: CACHED_BLOCKS });
const batches = new Map<string, Batch>();
/** For each file, where the last request ended and how many requests in a row led there. */
const walks = new LRUCache<string, { next: number; steps: number }>({ max: 64 });

const keyOf = (origin: UrlOrigin, index: number): string => `${index}:${origin.id}`;

function runsOf(wanted: readonly Wanted[]): Wanted[][] {
  const runs: Wanted[][] = [];
  for (const block of wanted.toSorted((a, b) => a.index - b.index)) {
    const run = runs.at(-1) ?? [];
    const isNear = block.index - (run.at(-1)?.index ?? -Infinity) <= GAP_BLOCKS + 1;
    if (isNear && block.index - (run[0]?.index ?? 0) < REQUEST_BLOCKS) run.push(block);
    else runs.push([block]);
  }
  return runs;
}

/** One past the last block to fetch. */
function endWithReadAhead(origin: UrlOrigin, first: number, last: number): number {
  const walk = walks.get(origin.id);
  const goesOn = walk && first >= walk.next && first <= walk.next + GAP_BLOCKS;
  const steps = goesOn ? walk.steps + 1 : 0;
  const next = last + 1 + (steps === 0 ? 0 : Math.min(2 * 4 ** steps, AHEAD_BLOCKS));
  walks.set(origin.id, { next, steps });
  return next;
}

async function fetchRun(origin: UrlOrigin, run: Wanted[], signal?: AbortSignal): Promise<void> {
  const first = run[0]?.index ?? 0;
  const end = endWithReadAhead(origin, first, run.at(-1)?.index ?? 0);
  const offset = first * BLOCK_BYTES;
  const length = Math.min(end * BLOCK_BYTES, origin.size) - offset;
  try {
    const bytes = await collect(fetchRange(origin, offset, length, signal), length);
    const blockAt = (index: number): Uint8Array =>
      bytes.slice((index - first) * BLOCK_BYTES, (index - first + 1) * BLOCK_BYTES);
    for (const { index, resolve } of run) resolve(blockAt(index));
    for (let index = first; index * BLOCK_BYTES < offset + length; index++) {
      const key = keyOf(origin, index);
      if (!blocks.has(key)) blocks.set(key, Promise.resolve(blockAt(index)));
    }
  } catch (error) {
    for (const { index, reject } of run) {
      blocks.delete(keyOf(origin, index));
      reject(error);
    }
  }
}

function flush(origin: UrlOrigin, { wanted, signals }: Batch): void {
  batches.delete(origin.id);
  const [signal] = signals.size === 1 ? signals : [];
  const runs = runsOf(wanted).values();
  const work = async (): Promise<void> => {
    for (const run of runs) await fetchRun(origin, run, signal);
  };
  for (let lane = 0; lane < PARALLEL_REQUESTS; lane++) void work();
}

function batchOf(origin: UrlOrigin): Batch {
  const waiting = batches.get(origin.id);
  if (waiting) return waiting;
  const batch: Batch = { wanted: [], signals: new Set() };
  batches.set(origin.id, batch);
  setTimeout(() => flush(origin, batch));
  return batch;
}

function blockOf(origin: UrlOrigin, index: number, signal?: AbortSignal): Promise<Uint8Array> {
  const cached = blocks.get(keyOf(origin, index));
  // The read that asked for it first may have been cancelled, while this one was not.
  const again = (error: unknown): Promise<Uint8Array> =>
    isCancelled(error) && !signal?.aborted ? blockOf(origin, index, signal) : Promise.reject(error);
  if (cached) return cached.catch(again);
  const batch = batchOf(origin);
  batch.signals.add(signal);
  const block = new Promise<Uint8Array>((resolve, reject) => {
    batch.wanted.push({ index, resolve, reject });
  });
  blocks.set(keyOf(origin, index), block);
  return block;
}

/** The range, in parts. */
export function readCached(
  origin: UrlOrigin,
  offset: number,
  length: number,
  signal?: AbortSignal,
): Promise<Uint8Array[]> {
  const parts: Promise<Uint8Array>[] = [];
  const end = offset + length;
  for (let start = offset - (offset % BLOCK_BYTES); start < end; start += BLOCK_BYTES) {
    const block = blockOf(origin, start / BLOCK_BYTES, signal);
    parts.push(block.then((bytes) => bytes.subarray(Math.max(offset - start, 0), end - start)));
  }
  return Promise.all(parts);
}
