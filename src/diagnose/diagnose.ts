import type { CheckpointMark, Diagnosis, Verdict } from '../model/finding';
import type { Study } from '../model/study';
import { plural } from '../model/wording';
import { hasSteps } from '../compare/places';
import { partingSentence } from './findings/parting';
import { tellMismatches } from './findings/recorded';
import { tellRun } from './findings/run';
import {
  gravestFirst,
  lastWhole,
  listOf,
  say,
  strong,
  type Judgement,
  type Telling,
} from './findings/telling';

/** Beside the run in most trouble, this many others get a line. */
const OTHER_RUNS = 2;

/** The run in most trouble leads, and is held against the soundest. */
function tellRuns(study: Study, tellings: readonly Telling[]): Judgement | undefined {
  const judged = study.catalog.runs
    .flatMap((run, at) => (tellings[at]?.verdict ? { run, ...tellings[at].verdict } : []))
    .reverse()
    .sort(gravestFirst);
  const [worst, best] = [judged[0], judged.at(-1)];
  if (!worst || !best || study.catalog.runs.length === 1) return tellings[0]?.verdict;
  const [opening, ...others] = judged.map(
    ({ run, lines }) => say`${strong(`${run.name}:`)} ${lines[0]!}`,
  );
  const parting = worst === best ? [] : partingSentence(study, worst.run, best.run);
  const lines = [opening!, ...worst.lines.slice(1), parting, ...others.slice(0, OTHER_RUNS)];
  return {
    severity: worst.severity,
    lines,
    target: worst.target ?? { checkpoint: worst.run.checkpoints.at(-1)?.id },
  };
}

/** A half-written last checkpoint is refused, and must not leave its run looking healthy. */
function tellRefusals(
  { catalog: { errors, runs } }: Study,
  main: Judgement | undefined,
  onset = Infinity,
): Judgement | undefined {
  if (errors.length === 0 || runs.length === 0) return undefined;
  const files = [...new Set(errors.map(({ file }) => file))];
  const opened = runs.flatMap(({ checkpoints }) => checkpoints.flatMap((it) => it.files));
  const isPartly = files.some((file) => opened.some((path) => `${path}/`.startsWith(`${file}/`)));
  const headline = `${plural(files.length, 'file')} could not be opened${isPartly ? ' in full' : ''}`;
  // An error or a jump names the checkpoint to go back to by itself.
  const isLastWanted =
    runs.length === 1 && hasSteps(runs[0]!) && main?.severity !== 'error' && onset === Infinity;
  return {
    severity: 'warning',
    lines: [
      say`${strong(headline)}: ${listOf(files, String)}.${isLastWanted ? lastWhole(runs[0]!) : ''}`,
    ],
  };
}

function verdictOf(
  study: Study,
  main: Judgement | undefined,
  others: readonly (Judgement | undefined)[],
): Verdict | null {
  const verdicts = [main, ...others].filter((verdict) => verdict !== undefined).sort(gravestFirst);
  if (!verdicts[0]) return null;
  return {
    severity: verdicts[0].severity,
    lines: verdicts.flatMap(({ lines }) => lines).filter((line) => line.length > 0),
    provisional: !study.complete,
    target: verdicts[0].target ?? main?.target,
  };
}

const TONE_ORDER: readonly CheckpointMark['tone'][] = ['plain', 'warning', 'error', 'nan'];

export function diagnose(study: Study): Diagnosis {
  const { runs } = study.catalog;
  const tellings = runs.map((run) => tellRun(study, run));
  const mismatches = tellMismatches(study);
  const groups = [
    ...tellings.flatMap(({ groups = [] }, at) =>
      runs.length > 1
        ? groups.map((group) => ({ ...group, title: `${runs[at]!.name}: ${group.title}` }))
        : groups,
    ),
    ...(mismatches.groups ?? []),
  ].sort(gravestFirst);
  const marks = tellings.flatMap((telling) => telling.marks ?? []).reverse();
  const main = tellRuns(study, tellings);
  return {
    findings: groups.flatMap(({ findings }) => findings),
    groups,
    verdict: verdictOf(study, main, [
      mismatches.verdict,
      tellRefusals(study, main, tellings[0]?.onset),
    ]),
    // Of several marks on one checkpoint, the gravest and first told comes last, and stays.
    marks: new Map(
      marks.sort(([, a], [, b]) => TONE_ORDER.indexOf(a.tone) - TONE_ORDER.indexOf(b.tone)),
    ),
  };
}
