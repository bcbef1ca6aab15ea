import type { Snapshot } from '../engine/snapshot';
import { extentOf, sentencesOf } from '../exchange/markdown';
import { listed } from '../exchange/privacy/contents';
import { Redactor } from '../exchange/privacy/redactor';
import { plainText, type FindingGroup } from '../model/finding';
import { linesOf } from './terminal';

const groupLines = (group: FindingGroup): string[] => [
  `${group.severity}: ${group.title}`,
  ...sentencesOf(group).map((sentence) => `  ${sentence}`),
];

/** What `report --text` prints. */
export function reportText(
  { catalog, diagnosis: { verdict, groups } }: Snapshot,
  home?: string,
): string {
  const redactor = new Redactor(catalog, home);
  const paragraphs = [
    [extentOf(catalog)],
    verdict?.lines.map(plainText) ?? [],
    ...groups.map(groupLines),
    catalog.errors.map(({ file, message }) => `refused: ${file}: ${message}`),
  ].map((lines) => lines.map((line) => redactor.text(line)));
  const { leftOut } = redactor;
  if (leftOut.length > 0) paragraphs.push([`Left out: ${listed(leftOut)}.`]);
  return paragraphs
    .filter((lines) => lines.length > 0)
    .map(linesOf)
    .join('\n');
}
