import { range, sum } from 'd3';
import { mapConcurrently } from '../bytes/concurrently';
import { chainsOf } from '../compare/tracks';
import { pooledBins } from '../exchange/privacy/values';
import { allowanceFor, keptBytesOf } from '../exchange/summary/budget';
import { comparisonIn } from '../exchange/summary/comparison';
import type { KeptValues, Summary } from '../exchange/summary/write';
import type { PortraitRequest } from '../measure/tiles/portrait';
import { checkpointsOf } from '../model/checkpoint';
import { ScopeError } from '../model/errors';
import { deltaOf, statisticsOf } from '../model/measurements';
import type { Portrait } from '../model/portrait';
import { byteSizeOf, countOf, type Tensor } from '../model/tensor';
import { storedCount } from '../values/layout';
import type { Session } from './session';
import type { Progress } from './snapshot';

export interface SummaryOptions {
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: Progress) => void;
  /** Tensors that fit the allowance keep their values, and pictures are as fine as it lets them be. */
  readonly withValues?: boolean;
  /** The fragment of the link that it will be opened on. */
  readonly view?: string;
  /** For a site: the paths of the files that will lie below the summary, by origin id. */
  readonly files?: ReadonlyMap<string, string>;
  readonly home?: string;
}

/** The tensor between two such groups is read twice, and each of a group holds its own buffers. */
const DRAWN_TOGETHER = 4;

/** A view that repeats a few stored values this often would take hours to draw, so it has no portrait. */
const isGiantView = (tensor: Tensor): boolean =>
  countOf(tensor.shape) - storedCount(tensor) > 2 ** 28;

/** Finishes the scan, draws each tensor small, and packs all that is open into one file. */
export async function summarise(
  session: Pick<Session, 'scan' | 'measure' | 'pool'>,
  { signal, onProgress, withValues = false, view = '', files, home }: SummaryOptions = {},
): Promise<Summary & { readonly keptTensors: number }> {
  const scanned = await session.scan();
  if (!scanned.complete) throw new ScopeError('cancelled', 'The scan was cancelled.');
  await session.measure(comparisonIn(scanned, view).pairs, signal);
  const { pairs, shown } = comparisonIn(await session.scan(), view);
  await session.measure(pairs, signal);
  signal?.throwIfAborted();

  const { catalog, tracks, measurements, diagnosis } = await session.scan();
  const { pool } = session;
  const options = { lane: 'background', signal } as const;
  const references = new Map(shown.toReversed().map(([before, after]) => [after?.id, before]));
  const isDrawable = (tensor: Tensor): boolean =>
    !measurements.failures.has(tensor.id) && !isGiantView(tensor);
  const chains = [...tracks.values()].flatMap(chainsOf).map((chain) =>
    chain.flatMap((tensor, link) => {
      const previous = chain[link - 1];
      const changed = (before?: Tensor): number | undefined =>
        before && deltaOf(measurements, before, tensor)?.changedElements;
      const befores = [...new Set([previous, references.get(tensor.id)])].filter(
        (before): before is Tensor => Boolean(changed(before)) && isDrawable(before!),
      );
      const sameAs = changed(previous) === 0 ? previous : undefined;
      return isDrawable(tensor) ? { tensor, befores, changes: befores.length, sameAs } : [];
    }),
  );
  const links = chains.flat();
  const runBytes = checkpointsOf(catalog).reduce((all, { bytes }) => all + bytes, 0);
  const { keptBytes, portraitBytes } = allowanceFor(runBytes, links, withValues);
  const totalBytes = sum(links, ({ tensor }) => byteSizeOf(tensor));
  let doneBytes = 0;

  const kept = new Map<string, KeptValues>();
  const portraits = new Map<string, Portrait>();

  function requestOf({ tensor, befores }: (typeof links)[number]): PortraitRequest {
    const { min, max } = statisticsOf(measurements, tensor) ?? {};
    return {
      tensor,
      budgetBytes: portraitBytes,
      mostBins: withValues ? Infinity : pooledBins(tensor),
      range: [min ?? Infinity, max ?? -Infinity] as const,
      befores: befores.map((before) => ({
        tensor: before,
        reach: Math.min(deltaOf(measurements, before, tensor)?.maxAbs ?? 0, Number.MAX_VALUE),
      })),
    };
  }

  // A tensor that did not change takes the portrait of the one before, once that is made.
  const isCopy = ({ sameAs, changes }: (typeof links)[number]): boolean =>
    sameAs !== undefined && changes === 0 && isDrawable(sameAs) && keptBytesOf(sameAs) > keptBytes;
  const groups = chains.flatMap((chain) =>
    range(0, chain.length, DRAWN_TOGETHER).map((at) => chain.slice(at, at + DRAWN_TOGETHER)),
  );
  await mapConcurrently(groups, 2 * pool.width, async (group) => {
    const requests: PortraitRequest[] = [];
    for (const link of group) {
      const { tensor } = link;
      if (keptBytesOf(tensor) <= keptBytes)
        kept.set(tensor.id, await pool.run('sharing.keep', tensor, options));
      else if (!isCopy(link)) requests.push(requestOf(link));
    }
    const drawn = requests.filter(({ mostBins }) => mostBins !== 0);
    const made = drawn.length > 0 ? await pool.run('sharing.portraits', drawn, options) : [];
    for (const request of requests)
      portraits.set(request.tensor.id, made[drawn.indexOf(request)] ?? {});
    doneBytes += sum(group, ({ tensor }) => byteSizeOf(tensor));
    onProgress?.({ doneBytes, totalBytes });
  });
  for (const { tensor, sameAs } of links.filter(isCopy)) {
    const { histogram, overview } = portraits.get(sameAs!.id) ?? {};
    portraits.set(tensor.id, { histogram, overview });
  }
  const parts = { catalog, measurements, diagnosis, portraits, kept, files, withValues, home };
  return { ...(await pool.run('sharing.summary', parts, options)), keptTensors: kept.size };
}
