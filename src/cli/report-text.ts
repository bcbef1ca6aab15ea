import { plainText } from '../model/finding';
import type { Snapshot } from '../engine/snapshot';
import { checkpointsOf } from '../model/checkpoint';
import type { FindingGroup } from '../model/finding';
import { formatBytes, formatCount, plural } from '../model/wording';
import { linesOf } from './terminal';

const FINDINGS_SHOWN = 5;

function groupLines({ severity, title, findings }: FindingGroup): string[] {
  const more = findings.length - FINDINGS_SHOWN;
  const heading = `${severity}: ${title}`;
  if (findings.length === 1 && findings[0]!.message === `${title}.`) return [heading];
  return [
    heading,
    ...findings.slice(0, FINDINGS_SHOWN).map(({ message }) => `  ${message}`),
    ...(more > 0 ? [`  and ${formatCount(more)} more`] : []),
  ];
}

/** What `report --text` prints. */
export function reportText({ catalog, diagnosis: { verdict, groups } }: Snapshot): string {
  const checkpoints = checkpointsOf(catalog);
  const bytes = checkpoints.reduce((total, checkpoint) => total + checkpoint.bytes, 0);
  const runs = catalog.runs.length > 1 ? ` in ${plural(catalog.runs.length, 'run')}` : '';
  const recorded =
    catalog.recordedDeltas.length > 0
      ? `, ${plural(catalog.recordedDeltas.length, 'recorded delta')}`
      : '';
  const paragraphs = [
    [`${plural(checkpoints.length, 'checkpoint')}${runs}, ${formatBytes(bytes)}${recorded}`],
    verdict?.lines.map(plainText) ?? [],
    ...groups.map(groupLines),
    catalog.errors.map(({ file, message }) => `refused: ${file}: ${message}`),
  ];
  return paragraphs
    .filter((lines) => lines.length > 0)
    .map(linesOf)
    .join('\n');
}
