// Puts ranked facts together as findings, marks and a verdict.
import { least } from 'd3';
import { placeName, runTitle } from '../../compare/places';
import type { Run } from '../../model/checkpoint';
import {
  plainText,
  type CheckpointMark,
  type Diagnosis,
  type Finding,
  type FindingGroup,
  type Rotation,
  type Sentence,
  type Unchecked,
  type Verdict,
} from '../../model/finding';
import type { Study } from '../../model/study';
import { plural } from '../../model/wording';
import type { Subject } from '../detector';
import { gravestFirst, type Fallback, type Ruled } from '../policy';
import { beginsAtFirstSave, placesOf } from '../signals/intervals';
import { wordsFor } from '.';
import { withRecordedSteps } from './recorded-step';
import { listOf, placeLink, say, strong } from './sentences';
import { soundnessOf } from './soundness';
import type { Words } from './words';

export interface Judged {
  readonly subject: Subject;
  readonly ruled: readonly Ruled[];
  readonly fallback?: Fallback;
  readonly notChecked: readonly Unchecked[];
  readonly verified: readonly string[];
  /** The steps that the flight recorder caught in this run. */
  readonly recorded?: readonly Judged[];
}

type Told = Ruled & { readonly words: Words };

/** Beside the gravest cause, so many others get a line. The findings hold the rest. */
const ASIDES = 2;
/** Beside the run in most trouble, so many others get a line. */
const OTHER_RUNS = 2;
const TONE_ORDER: readonly CheckpointMark['tone'][] = ['plain', 'warning', 'error', 'nan'];

/** `step 116 (epoch_4)`, where the step does not name the file to load. */
function fileLink(run: Run, index: number): Sentence {
  const checkpoint = run.checkpoints[index]!;
  const { id, label, step } = checkpoint;
  const isOwn = run.checkpoints.every((other) => other.id === id || other.label !== label);
  const isNamed = placeName(run, checkpoint).includes(label) || label.includes(String(step));
  return say`${placeLink(run, index)}${isOwn && !isNamed ? ` (${label})` : ''}`;
}

function adviceOf({ subject, fallback, ruled }: Judged): Sentence {
  const { run } = subject;
  if (!fallback) return [];
  if (run.checkpoints.length === 1 && fallback.lastGood === undefined)
    return ruled.some(({ fact, onset }) => onset === 0 && 'log' in fact && fact.log)
      ? say`${strong('The only checkpoint is from after that.')}`
      : [];
  const { lastGood, lost, isUnsure, isNextToGo } = fallback;
  const deleted =
    lost === undefined ? [] : say` The last good one, ${placeLink(run, lost)}, has been deleted.`;
  const isFirst = beginsAtFirstSave(subject);
  if (lastGood === undefined)
    return say`${strong('No checkpoint here is sound')}: ${isFirst && lost === undefined ? 'start again' : 'go back to an earlier one'}.${deleted}`;
  const link = fileLink(run, lastGood);
  const unsure = isUnsure ? ', though not all of it was read' : '';
  if (placesOf(subject).length === 0)
    return say`${strong(say`Use ${link}`)}${unsure}. These checkpoints have no steps, and stand in the order of their names.`;
  const isLasting =
    lastGood < run.checkpoints.length - 1 || ruled.some(({ onset }) => onset !== undefined);
  const advice = isLasting ? say`Go back to ${link}` : say`The last sound checkpoint is ${link}`;
  const neverFell = ruled.some(
    ({ fact }) => fact.kind === 'diverged' && fact.sign === 'loss' && fact.excursion.last === 0,
  );
  const doubt =
    isFirst && lastGood === 0 && neverFell
      ? ' Nothing shows that the loss had fallen by then, so it may be better to start again.'
      : '';
  return say`${strong(advice)}${unsure}.${doubt}${deleted}${isNextToGo ? ' The run keeps only its newest checkpoints, and the next save may delete it: copy it now.' : ''}`;
}

function rotationOf(judged: Judged): Rotation[] {
  const { lastGood, lost, isNextToGo } = judged.fallback ?? {};
  if (!isNextToGo && lost === undefined) return [];
  const { id } = judged.subject.run.checkpoints[lastGood ?? lost!]!;
  return [{ checkpoint: id, message: plainText(adviceOf(judged)) }];
}

const joined = (...sentences: (Sentence | undefined)[]): Sentence =>
  sentences
    .flatMap((it) => (it?.length ? [it] : []))
    .flatMap((it, at) => (at > 0 ? say` ${it}` : it));

function groupOf({ fact, severity, onset, words }: Told, run: Run, advice: Sentence): FindingGroup {
  const { lines, remedy, target, items, title } = words;
  const checkpointAt = (index = fact.index): string | undefined => run.checkpoints[index ?? -1]?.id;
  const whole = joined(...lines, onset === undefined ? [] : advice, say`${remedy ?? ''}`);
  const findings = (items ?? [{ ...target, message: plainText(whole) }]).map(
    ({ index, ...item }: NonNullable<Words['items']>[number]): Finding => ({
      ...item,
      kind: fact.kind,
      severity,
      checkpoint: checkpointAt(index),
    }),
  );
  return {
    title: title ?? plainText(lines[0]!.filter((phrase) => phrase.strong)),
    severity,
    findings,
  };
}

function verdictOf(
  judged: Judged,
  told: readonly Told[],
  advice: Sentence,
): Omit<Verdict, 'provisional'> {
  const { subject, fallback, notChecked, verified } = judged;
  const [main, ...others] = told.filter(({ isQuiet, words }) => !isQuiet && words.lines.length > 0);
  const soundness = soundnessOf(subject, verified);
  const base = { lastGood: subject.run.checkpoints[fallback?.lastGood ?? -1]?.id, notChecked };
  const copies = told.flatMap(({ fact, words }) =>
    fact.kind === 'copy'
      ? words.lines.map((line) => line.map((it) => ({ ...it, strong: false })))
      : [],
  );
  if (!main)
    return {
      ...base,
      severity: soundness.isHealthy ? 'healthy' : 'note',
      lines: [...soundness.lines, ...copies.slice(0, 1), advice],
      target: soundness.target,
    };
  const { lines, remedy = '', target } = main.words;
  const said = new Set(lines.map(plainText));
  const isNew = ({ words }: Told): boolean => said.size < said.add(plainText(words.lines[0]!)).size;
  const firstLines = (some: readonly Told[]): Sentence[] =>
    some.map(({ words }) => words.lines[0]!);
  const asides = others.filter((it) => it.fact.kind !== 'parting' && isNew(it));
  // The advice follows the trouble that it reaches back past.
  const earliest = least(
    [main, ...asides],
    ({ onset, spoils }) => onset ?? spoils?.at(-1) ?? Infinity,
  )!;
  const causes = firstLines(earliest === main ? [] : [earliest]);
  const news = firstLines([
    ...asides.filter((it) => it !== earliest).slice(0, ASIDES - causes.length),
    ...others.filter(({ fact }) => fact.kind === 'parting'),
  ]);
  if (main.fact.kind === 'parting')
    return {
      ...base,
      severity: soundness.isHealthy ? 'healthy' : 'note',
      lines: [...soundness.lines, ...lines],
      target,
    };
  const hasError = main.severity === 'error';
  return {
    ...base,
    severity: main.severity,
    lines: [
      ...lines,
      ...causes,
      joined(advice, say`${remedy}`),
      ...news,
      hasError ? [] : soundness.aside,
    ],
    target: target ?? soundness.target,
  };
}

/** A half-written last checkpoint is refused, and must not leave its run looking healthy. */
function refusalsOf({ catalog: { errors, runs } }: Study): Sentence {
  const files = [...new Set(errors.map(({ file }) => file))];
  if (files.length === 0) return [];
  const opened = runs.flatMap(({ checkpoints }) => checkpoints.flatMap((it) => it.files));
  const isPartly = files.some((file) => opened.some((path) => `${path}/`.startsWith(`${file}/`)));
  const cause = runs.length === 0 ? ` ${errors[0]!.message}` : '';
  return say`${strong(`${plural(files.length, 'file')} could not be opened${isPartly ? ' in full' : ''}`)}: ${listOf(files, String)}.${cause}`;
}

function overallVerdict(
  study: Study,
  runs: readonly { name: string; verdict: Omit<Verdict, 'provisional'> }[],
): Verdict | null {
  const { recordedDeltas, skipped } = study.catalog;
  const refusals = refusalsOf(study);
  const [worst, ...others] = runs;
  const provisional = !study.complete;
  if (!worst) {
    if (refusals.length > 0)
      return { severity: 'error', lines: [refusals], provisional, notChecked: [] };
    const line = say`${strong('There is no checkpoint here')}, so no value was checked.`;
    return recordedDeltas.length + skipped.length > 0
      ? { severity: 'note', lines: [line], provisional, notChecked: [] }
      : null;
  }
  const named = ({ name, verdict }: typeof worst): Sentence =>
    say`${strong(`${name}:`)} ${verdict.lines[0] ?? ''}`;
  const own =
    others.length > 0
      ? [named(worst), ...worst.verdict.lines.slice(1), ...others.slice(0, OTHER_RUNS).map(named)]
      : worst.verdict.lines;
  const [{ severity }] = [
    ...runs.map(({ verdict }) => verdict),
    ...(refusals.length > 0 ? [{ severity: 'warning' as const }] : []),
  ].sort(gravestFirst) as [Verdict];
  const lines = severity === worst.verdict.severity ? [...own, refusals] : [refusals, ...own];
  const notChecked = new Map(
    runs
      .flatMap(({ verdict }) => verdict.notChecked ?? [])
      .map((it) => [`${it.check} ${it.reason}`, it]),
  );
  return {
    ...worst.verdict,
    severity,
    lines: lines.filter((line) => line.length > 0),
    provisional,
    notChecked: [...notChecked.values()],
  };
}

interface WordedRun {
  readonly run: Run;
  readonly name: string;
  readonly verdict: Omit<Verdict, 'provisional'>;
  readonly groups: readonly FindingGroup[];
  readonly marks: readonly (readonly [id: string, CheckpointMark])[];
}

function wordRun(judged: Judged, isOneOfMany: boolean): WordedRun {
  const { run } = judged.subject;
  const told = judged.ruled.map((it): Told => ({
    ...it,
    words: wordsFor(it.fact, judged.subject),
  }));
  const advice = adviceOf(judged);
  const groups = told.map((it) => groupOf(it, run, advice));
  const marks = [
    ...(judged.fallback?.lastGood === undefined
      ? []
      : [[judged.fallback.lastGood, { text: 'last good', tone: 'plain' }] as const]),
    ...told.flatMap(({ severity, words }) =>
      (words.marks ?? []).filter(([, { tone }]) => severity !== 'note' || tone === 'plain'),
    ),
  ];
  const steps = (judged.recorded ?? []).map((it) => wordRun(it, true));
  return {
    run,
    name: runTitle(run),
    verdict: withRecordedSteps(run, verdictOf(judged, told, advice), steps),
    groups: [
      ...(isOneOfMany
        ? groups.map((it) => ({ ...it, title: `${runTitle(run)}: ${it.title}` }))
        : groups),
      ...steps.flatMap((it) => it.groups),
    ],
    marks: [
      ...marks.map(([index, mark]) => [run.checkpoints[index]!.id, mark] as const),
      ...steps.flatMap((it) => it.marks),
    ],
  };
}

/** `ranked` has the run in most trouble first. */
export function wordDiagnosis(study: Study, ranked: readonly Judged[]): Diagnosis {
  const runs = ranked.map((judged) => wordRun(judged, ranked.length > 1));
  const groups = runs.flatMap((run) => run.groups).sort(gravestFirst);
  // Of several marks on one checkpoint, the gravest and first told comes last, and stays.
  const marks = runs
    .flatMap((run) => run.marks)
    .reverse()
    .sort(([, a], [, b]) => TONE_ORDER.indexOf(a.tone) - TONE_ORDER.indexOf(b.tone));
  return {
    findings: groups.flatMap(({ findings }) => findings),
    groups,
    verdict: overallVerdict(study, runs),
    marks: new Map(marks),
    rotations: ranked.flatMap(rotationOf),
  };
}
