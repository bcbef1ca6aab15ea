// From the readings of all of a tensor's parts to what is kept of it.
import type { Delta, Statistics } from '../../model/measurements';
import { joinedCrcs } from '../checksums/crc-log';
import type { PartStatistics } from './batch';
import { addMoments, noMoments, statisticsFrom } from './moments';
import { addMovement, deltaFrom, noMovement, type Movement } from './movement';
import { outliersFrom } from './outliers';
import { oddRowsFrom, stillRowsFrom } from './row-facts';
import type { RowSums } from './rows';
import { joinSamples, typicalOf } from './sample';
import type { ScanTask } from './tasks';
import { zeroRunsFrom } from './zero-runs';

/** How the values that were read stand for the tensor's. */
type Layout = Pick<ScanTask, 'times' | 'isMixed'>;

export const AS_STORED: Layout = { times: 1, isMixed: false };

type Writable<Fields> = { -readonly [Name in keyof Fields]: Fields[Name] };

export function finishedStatistics(
  parts: readonly PartStatistics[],
  rows: RowSums | undefined,
  { times, isMixed }: Layout,
  masked = 0,
): Statistics {
  const moments = noMoments();
  for (const part of parts) addMoments(moments, part.moments, times);
  moments.nan -= masked;
  const found: Writable<Statistics> = statisticsFrom(moments, parts[0]!.head ?? []);
  found.sample = joinSamples(parts.map((part) => part.sample));
  const typical = typicalOf(found.sample);
  const peaks = parts.map((part) => part.peaks);
  const outliers = typical && outliersFrom(peaks, typical, times);
  const zeroRuns = !isMixed && times === 1 && zeroRunsFrom(parts.map((part) => part.zeros));
  const oddRows = rows && oddRowsFrom(rows);
  if (typical) found.typical = typical;
  if (outliers) found.outliers = outliers;
  if (zeroRuns) found.zeroRuns = zeroRuns;
  if (oddRows) found.oddRows = oddRows;
  if (parts[0]!.crcs) found.crcs = joinedCrcs(parts.flatMap((part) => part.crcs ?? []));
  return found;
}

/** `rows` and `dtypes` are those of the tensor before, and of this one. */
export function finishedDelta(
  parts: readonly Movement[],
  [before, after]: readonly (RowSums | undefined)[],
  { times }: Layout,
  dtypes: readonly string[],
): Delta {
  const movement = noMovement();
  movement.isRounding = parts.every((part) => part.isRounding);
  for (const part of parts) addMovement(movement, part, times);
  const delta: Writable<Delta> = deltaFrom(movement);
  const stillRows =
    before && after?.steps && stillRowsFrom(before.squares, after.squares, after.steps, dtypes);
  if (stillRows !== undefined) delta.stillRows = stillRows;
  return delta;
}
