// A link carries a summary with every value, and not the files: their bytes hold whatever was saved in them.
import { sum } from 'd3';
import { deflateSync } from 'fflate';
import { blobOrigin } from '../../bytes/blob';
import { CARRIED_BYTES, packFiles } from '../../formats/summary/carried';
import { checkpointsOf, everyTensorOf } from '../../model/checkpoint';
import { NO_MEASUREMENTS } from '../../model/measurements';
import { hasValues } from '../../model/tensor';
import { keptBytesOf } from './budget';
import { keptValuesOf } from './kept-values';
import { writeSummary, type KeptValues, type SummaryParts } from './write';

const SMALL_BYTES = 256;
const FAR_TOO_LONG = 4;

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
  let packedBytes = 0;
  for (const tensor of readable) {
    const values = await keptValuesOf(tensor, signal);
    kept.set(tensor.id, values);
    // Most runs are far too large, which their first tensors show. Small ones may repeat one another.
    packedBytes += sum(values.pieces, ({ bytes }) =>
      bytes.length > SMALL_BYTES ? deflateSync(bytes, { level: 1 }).length : 0,
    );
    if (packedBytes > FAR_TOO_LONG * mostCharacters) return null;
  }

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
