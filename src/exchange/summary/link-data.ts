// A link carries a summary with every value, and not the files: their bytes hold whatever was saved in them.
import { blobOrigin } from '../../bytes/blob';
import { CARRIED_BYTES, packFiles } from '../../formats/summary/carried';
import { checkpointsOf, everyTensorOf } from '../../model/checkpoint';
import { NO_MEASUREMENTS } from '../../model/measurements';
import { hasValues } from '../../model/tensor';
import { keptBytesOf } from './budget';
import { keptValuesOf } from './kept-values';
import { writeSummary, type KeptValues, type SummaryParts } from './write';

/** Null where it would be longer than `mostCharacters`. What can be measured again is left out. */
export async function linkDataOf(
  parts: SummaryParts,
  mostCharacters: number,
  signal: AbortSignal,
): Promise<string | null> {
  const all = checkpointsOf(parts.catalog).flatMap(everyTensorOf);
  const { statistics, deltas, failures } = parts.measurements;
  const readable = all.filter((tensor) => hasValues(tensor) && !failures.has(tensor.id));
  if (readable.reduce((sum, tensor) => sum + keptBytesOf(tensor), 0) > CARRIED_BYTES) return null;
  const kept = new Map<string, KeptValues>();
  for (const tensor of readable) kept.set(tensor.id, await keptValuesOf(tensor, signal));

  const lost = new Set(all.map(({ id }) => id).filter((id) => !kept.has(id)));
  const unrepeatable = <Figures>(table: ReadonlyMap<string, Figures>): Map<string, Figures> =>
    new Map([...table].filter(([key]) => key.split('>').some((id) => lost.has(id))));
  const measurements = {
    ...NO_MEASUREMENTS,
    statistics: unrepeatable(statistics),
    deltas: unrepeatable(deltas),
    failures,
  };
  const { bytes } = writeSummary({ ...parts, measurements, kept, withValues: true });
  const origin = blobOrigin(new Blob([bytes]));
  return packFiles([{ path: 'link.ckptscope', origin }], mostCharacters);
}
