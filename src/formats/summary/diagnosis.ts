// Some findings rest on values, which a summary leaves out, so it carries what was found in the files.
import * as v from 'valibot';
import type { Diagnosis, Evidence, Finding, FindingKind } from '../../model/finding';
import { damaged } from './packing';
import { real, text, whole, wholes, word } from './schema-parts';

const SEVERITIES = ['error', 'warning', 'note'] as const;

const severity = v.picklist(SEVERITIES);
const target = v.partial(
  v.object({
    checkpoint: text,
    tensor: text,
    node: whole,
    evidence: word<Evidence>(),
    against: text,
    series: text,
    step: real,
  }),
);

export const finding = v.object({
  ...target.entries,
  kind: word<FindingKind>(),
  severity,
  message: text,
});

export const diagnosis = v.object({
  /** Each names its findings by their places in the summary's. */
  groups: v.array(v.object({ title: text, severity, findings: wholes })),
  verdict: v.nullable(
    v.object({
      severity: v.picklist([...SEVERITIES, 'healthy']),
      lines: v.array(
        v.array(v.object({ text, strong: v.optional(v.boolean()), target: v.optional(target) })),
      ),
      lastGood: v.optional(text),
      notChecked: v.optional(v.array(v.object({ check: text, reason: text }))),
      provisional: v.boolean(),
      target: v.optional(target),
    }),
  ),
  marks: v.array(
    v.tuple([text, v.object({ text, tone: v.picklist(['nan', 'error', 'warning', 'plain']) })]),
  ),
});

type StoredDiagnosis = v.InferOutput<typeof diagnosis>;

export function storedDiagnosis({ findings, groups, verdict, marks }: Diagnosis): object {
  const places = new Map(findings.map((one, place) => [one, place]));
  return {
    groups: groups.map((group) => ({
      ...group,
      findings: group.findings.flatMap((one) => places.get(one) ?? []),
    })),
    verdict,
    marks: [...marks],
  };
}

export function restoredDiagnosis(
  { groups, verdict, marks }: StoredDiagnosis,
  findings: readonly Finding[],
): Diagnosis {
  function findingAt(place: number): Finding {
    const found = findings[place];
    if (!found) throw damaged('it names a finding that it does not have');
    return found;
  }
  return {
    findings,
    groups: groups.map((group) => ({ ...group, findings: group.findings.map(findingAt) })),
    verdict,
    marks: new Map(marks),
  };
}
