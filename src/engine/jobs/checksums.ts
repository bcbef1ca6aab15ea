import { verify as verifyNow } from '../../measure/checksums/verify';
import type { Checksum, PlaceCrc, Verification } from '../../model/checksums';
import type { JobContext } from '../job';

const UPDATE_BYTES = 32 * 2 ** 20;

/** Updates say how many more bytes were read. */
export function verify(
  { checksum, crcs }: { checksum: Checksum; crcs: readonly PlaceCrc[] },
  context: JobContext<number>,
): Promise<Verification> {
  let unreported = 0;
  return verifyNow(checksum, crcs, {
    signal: context.signal,
    advance(bytes) {
      if ((unreported += bytes) >= UPDATE_BYTES) {
        context.emit(unreported);
        unreported = 0;
      }
      return context.yieldIfDue();
    },
  });
}
