import type { Part, Reading } from '../../measure/scan/batch';
import { walk } from '../../measure/scan/walk';
import type { JobContext } from '../job';

const UPDATE_MS = 200;
/** The main thread takes an update in one task. */
const UPDATE_READINGS = 1024;

/** Sends readings as they come; the answer holds the last of them. */
export async function batch(
  parts: readonly Part[],
  context: JobContext<Reading[]>,
): Promise<Reading[]> {
  const readings: Reading[] = [];
  let sentMs = performance.now();
  await walk(parts, {
    ...context,
    report(reading) {
      readings.push(reading);
      if (readings.length < UPDATE_READINGS && performance.now() - sentMs < UPDATE_MS) return;
      context.emit(readings.splice(0));
      sentMs = performance.now();
    },
  });
  return readings;
}
