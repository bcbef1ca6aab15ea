import type { Contiguous, Part, Reading } from '../../measure/scan/batch';
import { AS_STORED, finishedDelta, finishedStatistics } from '../../measure/scan/finish';
import type { RowSums } from '../../measure/scan/rows';
import { walk } from '../../measure/scan/walk';
import type { JobContext } from '../job';
import { packReadings, type PackedReadings } from '../packing/readings';

const UPDATE_MS = 200;
/** The main thread takes an update in one task. */
const UPDATE_READINGS = 1024;

/** Sends readings as they come; the answer holds the last of them. */
export async function batch(
  parts: readonly Part[],
  context: JobContext<PackedReadings>,
): Promise<PackedReadings> {
  const readings: Reading[] = [];
  const lastRows = new Map<number, RowSums | undefined>();
  let sentMs = performance.now();

  function finished({ part, input, statistics, movement, rows }: Reading): Reading {
    const { inputs } = parts[part]!;
    const before = lastRows.get(part);
    lastRows.set(part, inputs[input + 1] && rows);
    const dtypes = inputs.slice(input - 1, input + 1).map((it) => (it as Contiguous).dtype);
    return {
      part,
      input,
      finished: {
        statistics: statistics && finishedStatistics([statistics], rows, AS_STORED),
        delta: movement && finishedDelta([movement], [before, rows], AS_STORED, dtypes),
      },
    };
  }

  await walk(parts, {
    ...context,
    report(reading) {
      const isWhole = parts[reading.part]!.isWhole && reading.failure === undefined;
      readings.push(isWhole ? finished(reading) : reading);
      if (readings.length < UPDATE_READINGS && performance.now() - sentMs < UPDATE_MS) return;
      context.emit(packReadings(readings.splice(0)));
      sentMs = performance.now();
    },
  });
  return packReadings(readings);
}
