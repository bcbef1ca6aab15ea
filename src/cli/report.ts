import { homedir } from 'node:os';
import { reportMarkdown } from '../exchange/markdown';
import { reportPieces } from '../exchange/report';
import type { Session } from '../engine/session';
import type { Snapshot } from '../engine/snapshot';
import { reportText } from './report-text';
import { warn } from './terminal';
import { spectraOf } from '../engine/spectra';

export interface ReportOptions {
  readonly check?: boolean;
  readonly 'fail-on'?: string;
  readonly ignore?: readonly string[];
  readonly text?: boolean;
  readonly markdown?: boolean;
  readonly spectra?: boolean;
}

/** Each piece waits for the reader, and none is made once the reader has left. */
async function print(pieces: Iterable<string>): Promise<void> {
  for (const piece of pieces)
    if (await new Promise((resolve) => process.stdout.write(piece, resolve))) return;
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
  { check, 'fail-on': failOn, ignore = [], text, markdown, spectra }: ReportOptions,
): Promise<number> {
  const snapshot = await session.scan();
  const { catalog, diagnosis } = snapshot;
  const home = homedir();
  if (markdown) await print([reportMarkdown(catalog, diagnosis, home)]);
  else if (text) await print([reportText(snapshot, home)]);
  else {
    const measured = spectra ? await spectraOf(snapshot, session.pool) : undefined;
    await print(reportPieces(snapshot, diagnosis, { spectra: measured, home }));
    await print(['\n']);
  }
  if (!check && !failOn) return 0;
  const failure = silentFailure(snapshot);
  if (failure) warn(failure);
  const failing = failOn === 'warning' ? ['error', 'warning'] : ['error'];
  const hasFinding = diagnosis.findings.some(
    ({ kind, severity }) => failing.includes(severity) && !ignore.includes(kind),
  );
  return failure || hasFinding || catalog.errors.length > 0 ? 1 : 0;
}
