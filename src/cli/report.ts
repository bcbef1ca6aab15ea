import { reportJson } from '../exchange/report';
import type { Session } from '../engine/session';
import type { Snapshot } from '../engine/snapshot';
import { reportText } from './report-text';
import { warn } from './terminal';
import { spectraOf } from '../engine/spectra';

export interface ReportOptions {
  readonly check?: boolean;
  readonly text?: boolean;
  readonly spectra?: boolean;
}

/** Why a check fails that has no finding or refused file to show for it. */
function silentFailure({ catalog, measurements }: Snapshot): string | undefined {
  const opened = catalog.runs.length + catalog.recordedDeltas.length + catalog.errors.length;
  if (opened === 0) return 'No checkpoint was found.';
  return measurements.failures.values().next().value;
}

/** Takes a session whose files are open. Gives the exit code. */
export async function runReport(
  session: Session,
  { check, text, spectra }: ReportOptions,
): Promise<number> {
  const snapshot = await session.scan();
  const { catalog, diagnosis } = snapshot;
  const measured = spectra && !text ? await spectraOf(snapshot, session.pool) : undefined;
  process.stdout.write(
    text ? reportText(snapshot) : `${reportJson(snapshot, diagnosis, { spectra: measured })}\n`,
  );
  if (!check) return 0;
  const failure = silentFailure(snapshot);
  if (failure) warn(failure);
  const hasError = diagnosis.groups.some(({ severity }) => severity === 'error');
  return failure || hasError || catalog.errors.length > 0 ? 1 : 0;
}
