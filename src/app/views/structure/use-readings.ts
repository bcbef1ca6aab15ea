// Figures that take a read of their own, for one tensor or for many: asked for where that is long.
import { sum } from 'd3';
import { useEffect, useEffectEvent, useState } from 'react';
import type { RunOptions } from '../../../engine/pool';
import { costOf } from '../../../measure/tiles/cost';
import { toScopeError } from '../../../model/errors';
import { countOf, type Tensor } from '../../../model/tensor';
import { backend, useSnapshot } from '../../state/session';
import { boundedCache } from '../heatmap/loading/caches';

/** One more than the highest rank that can then be told. */
const LEADING = 17;

const READERS = {
  squares: (tensor: Tensor, options: RunOptions<unknown>) =>
    backend.pool.run('structure.squares', tensor, options),
  spectrum: (tensor: Tensor, options: RunOptions<unknown>) =>
    backend.pool.run('structure.spectrum', { tensor, count: LEADING }, options),
  longSpectrum: (tensor: Tensor, options: RunOptions<unknown>) =>
    backend.pool.run('structure.spectrum', { tensor, count: 4 * LEADING - 3 }, options),
  spectralNorm: (tensor: Tensor, options: RunOptions<unknown>) =>
    backend.pool.run('structure.spectrum', { tensor, count: 1 }, options),
};

type Kind = keyof typeof READERS;
type Result<Of extends Kind> = Awaited<ReturnType<(typeof READERS)[Of]>>;

/** So many values are read without the user's word: each a second's work at most. */
const UNASKED: Record<Kind, number> = {
  squares: 2 ** 27,
  spectrum: 2 ** 22,
  longSpectrum: Infinity,
  spectralNorm: 2 ** 24,
};
const UNASKED_REMOTE_BYTES = 2 * 2 ** 20;
/** More than this waits for the scan, which would rest while it is read. */
const QUICK_VALUES = 2 ** 18;
const AT_ONCE = 4;

interface Entry {
  readonly result?: Result<Kind>;
  readonly error?: string;
}

const cache = boundedCache<Entry>(
  64 * 2 ** 20,
  ({ result }) => 400 + (Array.isArray(result) ? sum(result, (sums) => sums.byteLength) : 0),
);

export interface Progress {
  /** `asking` until `start`, and again after `cancel`. */
  readonly state: 'asking' | 'reading' | 'done';
  readonly done: number;
  readonly total: number;
  /** What remains to be read. */
  readonly bytes: number;
  readonly error?: string;
  readonly start: () => void;
  readonly cancel: () => void;
}

export interface Readings<Of extends Kind> extends Progress {
  readonly resultOf: (tensor: Tensor | undefined) => Result<Of> | undefined;
}

export function useReadings<Of extends Kind>(kind: Of, tensors: readonly Tensor[]): Readings<Of> {
  const keyOf = ({ id }: Tensor): string => `${kind} ${id}`;
  const unique = [...new Map(tensors.map((tensor) => [keyOf(tensor), tensor])).values()];
  const key = `${kind} ${unique.length} ${unique[0]?.id} ${unique.at(-1)?.id}`;
  const [choice, setChoice] = useState<{ key: string; isWanted: boolean }>();
  const [, setArrivals] = useState(0);
  const isScanning = useSnapshot(({ activity }) => activity !== null);

  const missing = unique.filter((tensor) => !cache.has(keyOf(tensor)));
  const costs = missing.map((tensor) => costOf(tensor));
  const values = sum(unique, ({ shape }) => countOf(shape));
  const isSlight =
    values <= UNASKED[kind] && sum(costs, (it) => it.remoteBytes) <= UNASKED_REMOTE_BYTES;
  const chosen = choice?.key === key ? choice.isWanted : undefined;
  const isWanted = chosen ?? isSlight;
  const isDue =
    isWanted && missing.length > 0 && (chosen ?? (!isScanning || values <= QUICK_VALUES));

  const readAll = useEffectEvent((signal: AbortSignal) => {
    const queue = missing.toReversed();
    const lane = queue.length > AT_ONCE ? 'background' : 'view';
    async function readOn(): Promise<void> {
      for (let tensor = queue.pop(); tensor; tensor = queue.pop()) {
        const entry = await READERS[kind](tensor, { lane, signal }).then(
          (result) => ({ result }),
          (error: unknown) => ({ error: toScopeError(error).message }),
        );
        if (signal.aborted) return;
        cache.set(keyOf(tensor), entry);
        // Thousands of small ones would otherwise each draw the page anew.
        if (queue.length % Math.ceil(missing.length / 50) === 0) setArrivals((count) => count + 1);
      }
    }
    for (let runner = 0; runner < AT_ONCE; runner++) void readOn();
  });
  useEffect(() => {
    const controller = new AbortController();
    if (isDue) readAll(controller.signal);
    return () => controller.abort();
  }, [key, isDue]);

  return {
    state: missing.length === 0 ? 'done' : isWanted ? 'reading' : 'asking',
    done: unique.length - missing.length,
    total: unique.length,
    bytes: sum(costs, (it) => it.bytes),
    error: unique.map((tensor) => cache.get(keyOf(tensor))?.error).find(Boolean),
    start: () => setChoice({ key, isWanted: true }),
    cancel: () => setChoice({ key, isWanted: false }),
    resultOf: (tensor) => tensor && (cache.get(keyOf(tensor))?.result as Result<Of> | undefined),
  };
}
