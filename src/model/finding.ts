import type { Chain } from './measurements';

export type Severity = 'error' | 'warning' | 'note';

export const FINDING_KINDS = [
  'non-finite',
  'non-finite-loss',
  'non-finite-origin',
  'nan-origin',
  'failed-node',
  'inconsistent-state',
  'recorded-step',
  'frozen',
  'jump',
  'all-zero',
  'truncated',
  'missing-shard',
  'untrained-adapter',
  'delta-mismatch',
  'bad-checksum',
  'zeroed-range',
  'extra-bytes',
  'outlier',
  'no-weights',
  'config-mismatch',
  'untrained-rows',
  'stale-file',
  'replica-mismatch',
  'diverged',
  'growth',
  'optimizer-reset',
  'schedule-reset',
  'weights-reset',
  'missing-state',
  'stalled',
  'no-gradient',
  'lost-updates',
  'dead-units',
  'unreadable',
  'changed',
  'spike',
  'copy',
  'parting',
  'flat-loss',
  'overfit',
  'damaged-log',
  'stale-average',
  'zero-weights',
  'not-understood',
] as const;

export type FindingKind = (typeof FINDING_KINDS)[number];

export type Evidence = 'values' | 'change' | 'computation' | 'lineage';

/** A place to lead the user to. */
export interface Target {
  /** A checkpoint's id. */
  readonly checkpoint?: string;
  /** A tensor's name. */
  readonly tensor?: string;
  readonly node?: number;
  /** What there is to see. The page chooses the view for it. */
  readonly evidence?: Evidence;
  /** What to compare the checkpoint with: another's id, or `run:` and the name of a run. */
  readonly against?: string;
  /** A curve's name, and a step of it in that curve's unit. */
  readonly series?: string;
  readonly step?: number;
}

export interface Finding extends Target {
  readonly kind: FindingKind;
  readonly severity: Severity;
  readonly message: string;
}

/** Findings of one cause, under one short line. */
export interface FindingGroup {
  readonly title: string;
  readonly severity: Severity;
  /** The most telling first. */
  readonly findings: readonly Finding[];
}

export interface Phrase {
  readonly text: string;
  readonly strong?: boolean;
  readonly target?: Target;
}

export type Sentence = readonly Phrase[];

export const plainText = (sentence: Sentence): string => sentence.map(({ text }) => text).join('');

/** A check that could not run, so that the verdict says nothing of it. */
export interface Unchecked {
  readonly check: string;
  readonly reason: string;
}

export interface Verdict {
  readonly severity: Severity | 'healthy';
  /** What happened, then what to do about it. */
  readonly lines: readonly Sentence[];
  /** The id of the checkpoint to go back to. Absent where none is, or nothing went wrong. */
  readonly lastGood?: string;
  readonly notChecked?: readonly Unchecked[];
  /** The scan has not finished, so it may change. */
  readonly provisional: boolean;
  /** Where a newcomer should land. */
  readonly target?: Target;
}

/** A word beside a checkpoint in the list: `last finite`, `jump`, `NaN`. */
export interface CheckpointMark {
  readonly text: string;
  readonly tone: 'nan' | 'error' | 'warning' | 'plain';
}

/** The advice for a run that is about to delete the checkpoint to go back to, or has done so. */
export interface Rotation {
  readonly checkpoint: string;
  readonly message: string;
}

export interface Diagnosis {
  readonly findings: readonly Finding[];
  readonly groups: readonly FindingGroup[];
  readonly verdict: Verdict | null;
  /** By checkpoint id. */
  readonly marks: ReadonlyMap<string, CheckpointMark>;
  readonly rotations?: readonly Rotation[];
  /** Comparisons beyond neighbours that it waits for. They are measured, and it is made again. */
  readonly wanted?: readonly Chain[];
}

export const NO_DIAGNOSIS: Diagnosis = {
  findings: [],
  groups: [],
  verdict: null,
  marks: new Map(),
};
