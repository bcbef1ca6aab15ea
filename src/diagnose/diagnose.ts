// From measurements to a verdict: detectors find facts, the policy ranks them, and the wording says them.
import { historyOf } from '../compare/history';
import { hostsOf } from '../compare/recorded-steps';
import type { Run } from '../model/checkpoint';
import type { Diagnosis, Unchecked } from '../model/finding';
import type { Study } from '../model/study';
import type { Remark, Subject } from './detector';
import { DETECTORS, type Fact } from './detectors';
import { parting } from './detectors/parting';
import { fallbackOf, gravestFirst, rank, type Ruled } from './policy';
import { placesOf } from './signals/intervals';
import { wordDiagnosis, type Judged } from './wording/verdict';

function sorted(outcomes: Iterable<Fact | Remark>): { facts: Fact[]; remarks: Remark[] } {
  const [facts, remarks]: [Fact[], Remark[]] = [[], []];
  for (const outcome of outcomes) {
    if ('remark' in outcome) remarks.push(outcome);
    else facts.push(outcome);
  }
  return { facts, remarks };
}

function judge(subject: Subject): Judged & { remarks: Remark[] } {
  const { study } = subject;
  const { facts, remarks } = sorted(DETECTORS.flatMap((detect) => [...detect(subject)]));
  const ruled = rank(facts);
  // A half-written last checkpoint is refused, and then the one before it is wanted.
  const hasRefusal =
    study.catalog.errors.length > 0 &&
    hostsOf(study.catalog).size === 1 &&
    placesOf(subject).length > 0;
  return {
    subject,
    ruled,
    remarks,
    fallback: fallbackOf(subject, ruled, hasRefusal),
    notChecked: remarks.flatMap((it): Unchecked | [] =>
      it.remark === 'unchecked' ? { check: it.check, reason: it.reason } : [],
    ),
    verified: remarks.flatMap((it) => (it.remark === 'verified' ? it.what : [])),
  };
}

/** A recorded fault that the run went on from, and saved sound checkpoints after, did not ruin it. */
function within({ subject, ruled }: Judged, step: Judged): Judged {
  const at = step.subject.run.checkpoints[0]!.step ?? Infinity;
  const wentOn =
    ruled.every(({ severity }) => severity !== 'error') &&
    subject.run.checkpoints.some(
      (it) => !it.incident && (it.stepUnit ?? 'step') === 'step' && (it.step ?? -1) >= at,
    );
  const milder = (it: Ruled): Ruled =>
    it.severity === 'error' ? { ...it, severity: 'warning' } : it;
  // What is quiet by itself would only bury the run's own findings.
  const told = step.ruled.filter(
    ({ isQuiet, fact }) => !isQuiet && fact.kind !== 'non-finite-loss',
  );
  return { ...step, ruled: wentOn ? told.map(milder) : told };
}

const worstOf = ({
  ruled,
  recorded = [],
}: Judged): Pick<Ruled, 'severity'> | { severity: 'healthy' } =>
  [
    ruled.find(({ isQuiet }) => !isQuiet) ?? { severity: 'healthy' as const },
    ...recorded.map(worstOf),
  ].sort(gravestFirst)[0]!;

export function diagnose(study: Study): Diagnosis {
  if (study.catalog.diagnosis) return study.catalog.diagnosis;
  const subjectOf = (run: Run): Subject => ({ study, run, history: historyOf(study, run) });
  const runs = [...hostsOf(study.catalog)].map(([run, steps]) => {
    const host = judge(subjectOf(run));
    return { ...host, recorded: steps.map((step) => within(host, judge(subjectOf(step)))) };
  });
  // The run in most trouble leads, and is held against the soundest.
  const [worst, ...others] = runs.toReversed().sort((a, b) => gravestFirst(worstOf(a), worstOf(b)));
  const soundest = others.at(-1);
  const between = sorted(worst && soundest ? parting(worst.subject, soundest.subject.run) : []);
  const ranked = worst
    ? [{ ...worst, ruled: [...worst.ruled, ...rank(between.facts)] }, ...others]
    : [];
  const remarks = [...runs.flatMap((run) => run.remarks), ...between.remarks];
  return {
    ...wordDiagnosis(study, ranked),
    wanted: remarks.flatMap((it) => (it.remark === 'wanted' ? [it.chain] : [])),
  };
}
