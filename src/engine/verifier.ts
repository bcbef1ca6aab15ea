// Verifies checksums once their checkpoints are scanned, since the scan takes most CRCs on its way.
import { mapConcurrently } from '../bytes/concurrently';
import { rootOf } from '../bytes/joined';
import { everyTensorOf, type Checkpoint } from '../model/checkpoint';
import type { Checksum, PlaceCrc } from '../model/checksums';
import { isCancelled, toScopeError } from '../model/errors';
import type { MeasurementStore } from '../model/measurement-store';
import { statisticsOf, type Measurements } from '../model/measurements';
import type { Pool } from './pool';

/** The cheap ones first. One that met an obstacle is tried again. */
export function unverified(
  checkpoints: readonly Checkpoint[],
  known: Measurements,
): [Checksum, Checkpoint][] {
  const pending = new Map<string, [Checksum, Checkpoint]>();
  for (const checkpoint of checkpoints.filter(({ gone }) => !gone)) {
    for (const checksum of checkpoint.checksums ?? []) {
      const found = known.checksums.get(checksum.id);
      if (!found || found.obstacle) pending.set(checksum.id, [checksum, checkpoint]);
    }
  }
  return [...pending.values()].sort(
    ([a], [b]) => Number(a.kind === 'sha256') - Number(b.kind === 'sha256'),
  );
}

/** Those in the same file. The id of what lies within a file begins with that of the file. */
function crcsOf(checkpoint: Checkpoint, { origin }: Checksum, known: Measurements): PlaceCrc[] {
  const file = rootOf(origin).id;
  return everyTensorOf(checkpoint).flatMap(
    (tensor) => statisticsOf(known, tensor)?.crcs?.filter(([id]) => id.startsWith(file)) ?? [],
  );
}

export async function verifyAll(
  checkpoints: readonly Checkpoint[],
  pool: Pool,
  store: MeasurementStore,
  signal: AbortSignal | undefined,
  onRead: (bytes: number) => void,
): Promise<void> {
  await mapConcurrently(
    unverified(checkpoints, store.current),
    pool.width,
    async ([checksum, checkpoint]) => {
      const crcs = checksum.kind === 'sha256' ? [] : crcsOf(checkpoint, checksum, store.current);
      const found = await pool
        .run(
          'checksums.verify',
          { checksum, crcs },
          { lane: 'background', signal, onUpdate: onRead },
        )
        .catch((error: unknown) => {
          if (isCancelled(error)) throw error;
          return { passed: 0, failed: [], obstacle: toScopeError(error).message };
        });
      store.tables.checksums.set(checksum.id, found);
      onRead(0);
    },
  );
}
