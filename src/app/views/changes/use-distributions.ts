import { sum } from 'd3';
import { useEffect, useState } from 'react';
import { costOf } from '../../../measure/tiles/cost';
import { statisticsOf } from '../../../model/measurements';
import type { Histogram } from '../../../model/portrait';
import { hasValues, type Tensor } from '../../../model/tensor';
import type { Track } from '../../../model/track';
import { backend, useSnapshot } from '../../state/session';

const MAX_DISTRIBUTIONS = 12;
const BINS = 40;
/** More than this is read only when the user asks. */
const UNASKED_BYTES = 128 * 2 ** 20;
const UNASKED_REMOTE_BYTES = 2 * 2 ** 20;
/** More than this waits for the scan, which would rest while it is read. */
const QUICK_BYTES = 4 * 2 ** 20;

const needsCounting = (tensor: Tensor): boolean => hasValues(tensor) && !tensor.portrait?.histogram;

export interface Distributions {
  /** By the checkpoint's place in its run. */
  readonly histograms: ReadonlyMap<number, Histogram>;
  /** What counting them would read, while it waits for `allow`. */
  readonly askedBytes?: number;
  readonly allow: () => void;
}

/** Checkpoints spread evenly over those that have the tensor. */
function spreadOver({ tensors }: Track): (readonly [index: number, tensor: Tensor])[] {
  const all = tensors.flatMap((tensor, index) => (tensor ? [[index, tensor] as const] : []));
  if (all.length <= MAX_DISTRIBUTIONS) return all;
  const stride = (all.length - 1) / (MAX_DISTRIBUTIONS - 1);
  return Array.from({ length: MAX_DISTRIBUTIONS }, (_, at) => all[Math.round(at * stride)]!);
}

/** Exact histograms of a tensor at some of its checkpoints, counted one after another. */
export function useDistributions(track: Track): Distributions {
  const [allowed, setAllowed] = useState<Track>();
  const [counted, setCounted] = useState<{ track: Track; entries: [number, Histogram][] }>();
  const chosen = spreadOver(track);
  const stored = chosen.flatMap(([index, { portrait }]) =>
    portrait?.histogram ? [[index, portrait.histogram] as const] : [],
  );
  const costs = chosen
    .filter(([, tensor]) => needsCounting(tensor))
    .map(([, tensor]) => costOf(tensor));
  const bytes = sum(costs, (cost) => cost.bytes);
  const mustAsk =
    allowed !== track &&
    (bytes > UNASKED_BYTES || sum(costs, (cost) => cost.remoteBytes) > UNASKED_REMOTE_BYTES);

  const isBusy = useSnapshot(({ activity }) => activity !== null);
  const isDue = !mustAsk && (!isBusy || allowed === track || bytes <= QUICK_BYTES);

  useEffect(() => {
    if (!isDue) return undefined;
    const controller = new AbortController();
    async function countAll({ signal }: AbortController): Promise<void> {
      const entries: [number, Histogram][] = [];
      for (const [index, tensor] of spreadOver(track).filter(([, it]) => needsCounting(it))) {
        const known = statisticsOf(backend.snapshot.measurements, tensor);
        const range = known && ([known.min ?? Infinity, known.max ?? -Infinity] as const);
        // A tensor that cannot be read leaves a gap here; the scan says why.
        const histogram = await backend.pool
          .run('heatmap.histogram', { tensor, range, bins: BINS }, { lane: 'view', signal })
          .catch(() => undefined);
        if (signal.aborted) return;
        if (histogram) entries.push([index, histogram]);
        setCounted({ track, entries: [...entries] });
      }
    }
    void countAll(controller);
    return () => controller.abort();
  }, [track, isDue]);

  return {
    histograms: new Map([...stored, ...(counted?.track === track ? counted.entries : [])]),
    askedBytes: mustAsk ? bytes : undefined,
    allow: () => setAllowed(track),
  };
}
