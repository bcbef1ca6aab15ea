import { placeOf } from '../../bytes/joined';
import type { Checkpoint } from '../../model/checkpoint';
import type { Checksum, Place } from '../../model/checksums';
import { storedPartsOf } from '../../model/derived';
import { bytesFor } from '../../model/dtypes';
import { countOf, type Tensor } from '../../model/tensor';
import { plural } from '../../model/wording';
import { denseOf } from '../../values/pieces';
import { unchecked, verified, type Detector } from '../detector';

export interface BadChecksum {
  readonly kind: 'bad-checksum';
  readonly index: number;
  readonly failures: readonly {
    readonly index: number;
    readonly checksum: Checksum;
    readonly member?: string;
    /** Those that lie in the bytes that it covers. */
    readonly tensors: readonly Tensor[];
  }[];
}

function tensorsIn({ tensors }: Checkpoint, [origin, offset, length]: Place): Tensor[] {
  return tensors.filter((tensor) =>
    storedPartsOf(tensor).some((part) => {
      const { dtype, pieces } = denseOf(part) ?? {};
      return pieces?.some((piece) => {
        const size = Math.min(bytesFor(dtype!, countOf(piece.shape)), 1);
        const [id, start] = placeOf({ ...piece, length: size });
        return size > 0 && id === origin && start >= offset && start < offset + length;
      });
    }),
  );
}

export const badChecksum: Detector<BadChecksum> = function* ({ run, study }) {
  const failures: BadChecksum['failures'][number][] = [];
  const passed = { zip: 0, crc32: 0, crc32c: 0, sha256: 0 };
  const seen = new Set<string>();
  const obstacles: string[] = [];
  let pending = 0;
  for (const [index, checkpoint] of run.checkpoints.entries()) {
    for (const checksum of checkpoint.checksums ?? []) {
      const found = study.measurements.checksums.get(checksum.id);
      for (const { member, place } of found?.failed ?? []) {
        failures.push({ index, checksum, member, tensors: tensorsIn(checkpoint, place) });
      }
      if (seen.has(checksum.id) || (checkpoint.gone && !found?.passed)) continue;
      seen.add(checksum.id);
      if (!found) pending++;
      else if (found.obstacle) obstacles.push(`${checksum.file}: ${found.obstacle}`);
      else passed[checksum.kind] += found.passed;
    }
  }
  if (pending > 0)
    yield unchecked('bad-checksum', `${plural(pending, 'file is', 'files are')} not verified yet`);
  if (obstacles.length > 0) yield unchecked('bad-checksum', obstacles[0]!);
  if (failures.length > 0) {
    yield { kind: 'bad-checksum', index: failures[0]!.index, failures };
    return;
  }
  const members = passed.zip + passed.crc32;
  if (members > 0) yield verified(`the CRC of ${plural(members, 'zip member')}`);
  if (passed.crc32c > 0) yield verified(`the CRC of ${plural(passed.crc32c, 'stored tensor')}`);
  if (passed.sha256 > 0) yield verified(`the SHA-256 of ${plural(passed.sha256, 'file')}`);
};
