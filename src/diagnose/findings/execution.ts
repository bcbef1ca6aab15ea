// What the graphs of a run show, gathered over its checkpoints.
import type { Finding } from '../../model/finding';
import { plural } from '../../model/wording';
import type { RunHistory } from '../../compare/history';
import { isAtStep } from '../../compare/places';
import { graphFindings } from '../graph/findings';
import { healthOf, type Health } from '../../graph/analysis/health';
import { graphVerdict } from '../graph/verdict';
import { gravestFirst, groupOf, placeLink, say, type Marking, type Telling } from './telling';

export const isOrigin = ({ kind }: Finding): boolean => kind.endsWith('-origin');

function causeOf(finding: Finding, { stops }: Health): string {
  if (!isOrigin(finding)) return finding.kind;
  if (stops.has(finding.tensor ?? '')) return 'stopped';
  return finding.severity === 'note' ? 'mask' : 'origin';
}

function titleOf(cause: string, findings: readonly Finding[]): string {
  const count = new Set(findings.map(({ node }) => node)).size;
  if (cause === 'inconsistent-state') return 'The execution state contradicts itself';
  if (cause === 'mask') return `${plural(count, 'mask holds', 'masks hold')} −Inf, as masks do`;
  if (cause === 'stopped') return `NaN or Inf from ${plural(count, 'node')} dies out`;
  // These messages open with a headline, before a colon.
  const headline = findings[0]!.message.split(/: |\.$/, 1)[0]!;
  return count > 1 ? `${headline}, and ${plural(count - 1, 'other node')}` : headline;
}

export function tellExecution({ run, measurements }: RunHistory): Telling {
  const graphed = run.checkpoints.filter(({ graph }) => graph);
  const origins = new Map<string, Finding>();
  const causes = new Map<string, Finding[]>();
  const gravest = { severity: 'note' as Finding['severity'], checkpoint: graphed.at(-1) };
  const marks: Marking[] = [];
  for (const checkpoint of graphed) {
    for (const finding of graphFindings(checkpoint, measurements)) {
      const key = `${finding.kind} ${finding.node}`;
      const earlier = origins.get(key);
      // An origin is told once, and what was harmless at first gives way to its harm.
      if (earlier && (earlier.severity !== 'note' || finding.severity === 'note')) continue;
      if (earlier)
        for (const [cause, told] of causes)
          causes.set(
            cause,
            told.filter((it) => it !== earlier),
          );
      if (isOrigin(finding)) origins.set(key, finding);
      const cause = causeOf(finding, healthOf(checkpoint, measurements));
      if (!causes.get(cause)?.push(finding)) causes.set(cause, [finding]);
      if (gravestFirst(finding, gravest) < 0)
        Object.assign(gravest, { severity: finding.severity, checkpoint });
      if (finding.kind === 'failed-node')
        marks.push([checkpoint.id, { text: 'failed', tone: 'error' }]);
    }
  }
  const { checkpoint } = gravest;
  if (!checkpoint) return {};
  const groups = [...causes].flatMap(([cause, findings]) =>
    findings.length > 0 ? groupOf(titleOf(cause, findings), findings.sort(gravestFirst)) : [],
  );
  const verdict = graphVerdict(checkpoint, measurements, graphFindings(checkpoint, measurements));
  if (!verdict || run.checkpoints.length === 1)
    return { groups, marks, verdict: verdict ?? undefined };
  const [first = [], ...rest] = verdict.lines;
  const place = placeLink(run, run.checkpoints.indexOf(checkpoint), verdict.target);
  return {
    groups,
    marks,
    verdict: {
      ...verdict,
      lines: [say`${isAtStep(run, checkpoint) ? 'At' : 'In'} ${place}: ${first}`, ...rest],
    },
  };
}
