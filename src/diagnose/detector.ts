import type { RunHistory } from '../compare/history';
import type { Run } from '../model/checkpoint';
import type { FindingKind, Unchecked } from '../model/finding';
import type { Chain } from '../model/measurements';
import type { Study } from '../model/study';

/** One run at one moment of its scan. What is worked out from it may be memoised on it. */
export interface Subject {
  readonly study: Study;
  readonly run: Run;
  readonly history: RunHistory;
}

/** One cause, as figures and tensors: it has no severity and no words yet. */
export interface BaseFact {
  readonly kind: FindingKind;
  /** The place in its run of the first checkpoint that shows it. */
  readonly index?: number;
}

/** What a detector has to say besides its facts. */
export type Remark =
  | ({ readonly remark: 'unchecked' } & Unchecked)
  | { readonly remark: 'wanted'; readonly chain: Chain }
  | { readonly remark: 'verified'; readonly what: string };

export type Detector<Fact extends BaseFact> = (subject: Subject) => Iterable<Fact | Remark>;

export const unchecked = (check: FindingKind, reason: string): Remark => ({
  remark: 'unchecked',
  check,
  reason,
});

/** Asks for a comparison that the scan does not make. The detector runs again once it is in. */
export const wanted = (...chain: Chain): Remark => ({ remark: 'wanted', chain });

/** For the verdict on a sound checkpoint, after "Verified": `the CRCs of 12 members`. */
export const verified = (what: string): Remark => ({ remark: 'verified', what });
