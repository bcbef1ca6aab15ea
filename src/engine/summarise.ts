import { chainsOf } from '../compare/tracks';
import { storedCount } from '../values/layout';
import { mapConcurrently } from '../bytes/concurrently';
import type { KeptValues } from '../formats/summary/write';
import { checkpointsOf } from '../model/checkpoint';
import { differenceOf } from '../model/derived';
import { ScopeError } from '../model/errors';
import { deltaOf } from '../model/measurements';
import type { Portrait } from '../model/portrait';
import { byteSizeOf, countOf, type Tensor } from '../model/tensor';
import type { Session } from './session';
import type { Progress } from './snapshot';
import { allowanceFor, keptBytesOf } from './summary-budget';

export interface SummaryOptions {
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: Progress) => void;
  /** For a site: the paths of the files that will lie below the summary, by origin id. */
  readonly files?: ReadonlyMap<string, string>;
}

/** A view that repeats a few stored values this often would take hours to draw, so it has no portrait. */
const isGiantView = (tensor: Tensor): boolean =>
  countOf(tensor.shape) - storedCount(tensor) > 2 ** 28;

/** Finishes the scan, draws each tensor small, and packs all that is open into one file. */
export async function summarise(
  session: Session,
  { signal, onProgress, files }: SummaryOptions = {},
): Promise<Uint8Array<ArrayBuffer>> {
  const { catalog, tracks, measurements, diagnosis, complete } = await session.scan();
  if (!complete) throw new ScopeError('cancelled', 'The scan was cancelled.');
  const { pool } = session;
  const options = { lane: 'background', signal } as const;
  const chains = [...tracks.values()].flatMap(chainsOf).map((chain) =>
    chain.flatMap((tensor, link) => {
      const before = chain[link - 1];
      const changed = before && deltaOf(measurements, before, tensor)?.changedElements;
      if (measurements.failures.has(tensor.id) || isGiantView(tensor)) return [];
      return {
        tensor,
        before,
        hasChanged: Boolean(changed && !isGiantView(before)),
        isSame: changed === 0,
      };
    }),
  );
  const links = chains.flat();
  const runBytes = checkpointsOf(catalog).reduce((sum, { bytes }) => sum + bytes, 0);
  const { keptBytes, portraitBytes } = allowanceFor(runBytes, links);
  const totalBytes = links.reduce((sum, { tensor }) => sum + byteSizeOf(tensor), 0);
  let doneBytes = 0;

  const kept = new Map<string, KeptValues>();
  const portraits = new Map<string, Portrait>();
  const draw = (tensor: Tensor): Promise<Portrait> =>
    pool.run('sharing.portrait', { tensor, budgetBytes: portraitBytes }, options);

  async function portraitOf(link: (typeof links)[number]): Promise<Portrait> {
    const { tensor, before, hasChanged, isSame } = link;
    const earlier = before && isSame ? portraits.get(before.id) : undefined;
    const { histogram, overview } = earlier ?? (await draw(tensor));
    const difference = before && hasChanged && differenceOf(before, tensor);
    const change = difference ? { before: before.id, portrait: await draw(difference) } : undefined;
    return { histogram, overview, change };
  }

  await mapConcurrently(chains, pool.width, async (chain) => {
    for (const link of chain) {
      const { tensor } = link;
      if (keptBytesOf(tensor) > keptBytes) portraits.set(tensor.id, await portraitOf(link));
      else kept.set(tensor.id, await pool.run('sharing.keep', tensor, options));
      onProgress?.({ doneBytes: (doneBytes += byteSizeOf(tensor)), totalBytes });
    }
  });
  const parts = { catalog, measurements, findings: diagnosis.findings, portraits, kept, files };
  return pool.run('sharing.summary', parts, options);
}
