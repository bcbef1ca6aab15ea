import { useEffect, useState } from 'react';
import { costOf } from '../../../../measure/tiles/cost';
import { UNASKED_FETCH_BYTES } from '../../../../engine/snapshot';
import { statisticsOf } from '../../../../model/measurements';
import type { Histogram } from '../../../../model/portrait';
import { countOf, hasValues, type Tensor } from '../../../../model/tensor';
import { formatBytes, formatCompact } from '../../../../model/wording';
import { useSnapshot } from '../../../state/session';
import { useJob } from '../../../state/use-job';
import { boundedCache } from '../loading/caches';
import { useTurn } from '../loading/use-measured';

/** More values than this are counted only when the user asks. */
const UNASKED_VALUES = 2 ** 26;

/** Far more than are drawn, so that the chart can close in on the bulk. */
const BINS = 4096;

const cache = boundedCache<Histogram>(
  8 * 2 ** 20,
  ({ counts, octaves, bulk }) =>
    300 + 8 * (counts.length + octaves.length + (bulk?.counts.length ?? 0)),
);

export interface Counted {
  readonly histogram?: Histogram;
  /** It is still that of the same tensor in the checkpoint before. */
  readonly isStale: boolean;
  readonly isCounting: boolean;
  readonly error?: string;
  /** Where counting needs the user's word: the words for its button. */
  readonly offer?: string;
  readonly allow: () => void;
}

export function useHistogram(tensor: Tensor): Counted {
  const statistics = useSnapshot(({ measurements }) => statisticsOf(measurements, tensor));
  const [allowedId, setAllowedId] = useState<string>();
  const [last, setLast] = useState<{ name: string; histogram: Histogram }>();
  const { remoteBytes } = costOf(tensor);
  const count = countOf(tensor.shape);
  const stored = remoteBytes > 0 || !hasValues(tensor) ? tensor.portrait?.histogram : undefined;
  const known = cache.get(tensor.id) ?? stored;
  const isMissing = !known && hasValues(tensor);
  const isLargeFetch = remoteBytes * (statistics ? 1 : 2) > UNASKED_FETCH_BYTES;
  const mustAsk = isMissing && (isLargeFetch || count > UNASKED_VALUES) && allowedId !== tensor.id;
  const isCounting = isMissing && !mustAsk;
  const range = statistics && ([statistics.min ?? Infinity, statistics.max ?? -Infinity] as const);
  const { value, error } = useJob(
    remoteBytes > 0 ? 'heatmap.histogram' : 'heatmap.histogramWithBulk',
    tensor.id,
    useTurn(tensor) && isCounting ? { tensor, range, bins: BINS } : null,
  );
  useEffect(() => {
    if (value) cache.set(tensor.id, value);
  }, [tensor.id, value]);

  const histogram = known ?? value;
  if (histogram && histogram !== last?.histogram) setLast({ name: tensor.name, histogram });
  const isStale = !histogram && isCounting && !error && last?.name === tensor.name;
  const offer = isLargeFetch
    ? `Fetch ${formatBytes(remoteBytes * (statistics ? 1 : 2))} to count`
    : `Count all ${formatCompact(count)} values`;
  return {
    histogram: isStale ? last.histogram : histogram,
    isStale,
    isCounting,
    error: error?.message,
    offer: mustAsk ? offer : undefined,
    allow: () => setAllowedId(tensor.id),
  };
}
