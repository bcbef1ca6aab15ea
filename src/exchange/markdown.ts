// Findings for an issue, a chat or a CI job's summary.
import { hostsOf } from '../compare/recorded-steps';
import { checkpointsOf, type Catalog } from '../model/checkpoint';
import type { Diagnosis, FindingGroup, Sentence, Verdict } from '../model/finding';
import { formatBytes, formatCount, plural } from '../model/wording';
import { listed } from './privacy/contents';
import { Redactor } from './privacy/redactor';

const FINDINGS_SHOWN = 5;
/** GitHub takes a job's summary of up to 1 MiB, and a comment of 65,536 characters. */
const ENTRIES_SHOWN = 25;

const HEADINGS: Record<Verdict['severity'], string> = {
  error: '❌ Error',
  warning: '⚠️ Warning',
  note: 'ℹ️ Note',
  healthy: '✅ Healthy',
};

/** Text from a file makes no markup, link or mention. An underscore within a word is no markup. */
const escaped = (text: string): string =>
  text
    .replace(/[\p{Cc}\p{Bidi_Control}\u2028\u2029]+/gu, ' ')
    .replace(/[\\`*[\]<>&|~$#]|(?<![a-z\d])_|_(?![a-z\d])|:(?=\/\/)|(?<=www)\./gi, '\\$&')
    .replace(/^( *\d*)([-+=]|(?<=\d)[.)])/, '$1\\$2')
    .replace(/@(?=\w)/g, '@\u2060');

/** `3 checkpoints in 2 runs, 1.2 GB`. */
export function extentOf(catalog: Catalog): string {
  const checkpoints = checkpointsOf(catalog);
  const bytes = checkpoints.reduce((total, checkpoint) => total + checkpoint.bytes, 0);
  const { recordedDeltas } = catalog;
  const { size: runs } = hostsOf(catalog);
  const inRuns = runs > 1 ? ` in ${plural(runs, 'run')}` : '';
  const caught = checkpoints.filter(({ incident }) => incident).length;
  const steps = caught > 0 ? ` and ${plural(caught, 'recorded step')}` : '';
  const recorded =
    recordedDeltas.length > 0 ? `, ${plural(recordedDeltas.length, 'recorded delta')}` : '';
  return `${plural(checkpoints.length - caught, 'checkpoint')}${steps}${inRuns}, ${formatBytes(bytes)}${recorded}`;
}

/** The lines under a group's title: none where they would only repeat it. */
export function sentencesOf({ title, findings }: FindingGroup): string[] {
  if (findings.length === 1 && findings[0]!.message === `${title}.`) return [];
  const more = findings.length - FINDINGS_SHOWN;
  const messages = findings.slice(0, FINDINGS_SHOWN).map(({ message }) => message);
  return more > 0 ? [...messages, `and ${formatCount(more)} more`] : messages;
}

class Page {
  private readonly paragraphs: string[] = [];
  private readonly redactor: Redactor;

  constructor(
    private readonly catalog: Catalog,
    home?: string,
  ) {
    this.redactor = new Redactor(catalog, home);
  }

  add(paragraph: string): void {
    this.paragraphs.push(paragraph);
  }

  list(heading: string, items: readonly string[]): void {
    const shown = items.slice(0, ENTRIES_SHOWN).map((item) => `- ${this.text(item)}`);
    if (items.length > shown.length)
      shown.push(`- and ${formatCount(items.length - shown.length)} more`);
    this.paragraphs.push(`**${heading}**`, shown.join('\n'));
  }

  group(group: FindingGroup): void {
    this.list(`${HEADINGS[group.severity]}: ${this.text(group.title.trim())}`, sentencesOf(group));
  }

  /** Cleaned whole, since a secret or a path may span phrases. */
  sentence(phrases: Sentence): void {
    this.add(this.text(phrases.map(({ text }) => text).join('')));
  }

  finish(): string {
    const names = this.text(listed(this.catalog.runs.map(({ name }) => name).filter(Boolean)));
    const { leftOut } = this.redactor;
    const note = leftOut.length > 0 ? ` Left out: ${escaped(listed(leftOut))}.` : '';
    this.add(`From ckptscope, on ${names && `${names}: `}${extentOf(this.catalog)}.${note}`);
    return `${this.paragraphs.filter(Boolean).join('\n\n')}\n`;
  }

  private text(text: string): string {
    return escaped(this.redactor.text(text));
  }
}

export function findingMarkdown(catalog: Catalog, group: FindingGroup): string {
  const page = new Page(catalog);
  page.group(group);
  return page.finish();
}

export function reportMarkdown(
  catalog: Catalog,
  { verdict, groups }: Diagnosis,
  home?: string,
): string {
  const page = new Page(catalog, home);
  const opened = catalog.runs.length + catalog.recordedDeltas.length > 0;
  page.add(
    `### ${verdict ? HEADINGS[verdict.severity] : opened ? 'No verdict' : '❌ No checkpoint was opened'}`,
  );
  for (const line of verdict?.lines ?? []) page.sentence(line);
  for (const group of groups.slice(0, ENTRIES_SHOWN)) page.group(group);
  if (groups.length > ENTRIES_SHOWN)
    page.add(
      `The JSON report has ${plural(groups.length - ENTRIES_SHOWN, 'more group')} of findings.`,
    );
  const refused = catalog.errors.map(({ file, message }) => `${file}: ${message}`);
  if (refused.length > 0) page.list('Refused', refused);
  const unchecked = verdict?.notChecked?.map(({ check, reason }) => `${check}: ${reason}`) ?? [];
  if (unchecked.length > 0) page.list('Not checked', unchecked);
  return page.finish();
}
