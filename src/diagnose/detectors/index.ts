import type { Remark } from '../detector';
import { allZero, zeroOutput, zeroWeights } from './all-zero';
import { changed } from './changed';
import { configMismatch } from './config-mismatch';
import { optimizerReset, scheduleReset } from './counts';
import { damage, notUnderstood, unreadable } from './damage';
import { damagedLog } from './damaged-log';
import { deadUnits } from './dead-units';
import { diverged } from './diverged';
import { execution } from './execution';
import { frozen } from './frozen';
import { growth } from './growth';
import { jump } from './jump';
import { flatLoss, overfit } from './loss-course';
import { lostUpdates } from './lost-updates';
import { missingState } from './missing-state';
import { noGradient } from './no-gradient';
import { noWeights } from './no-weights';
import { nonFinite } from './non-finite';
import { nonFiniteLoss } from './non-finite-loss';
import { outlier } from './outlier';
import type { Parting } from './parting';
import { deltaMismatch } from './recorded-deltas';
import { relations } from './relations';
import { recordedStep } from './recorded-step';
import { replicaMismatch } from './replicas';
import { staleAverage } from './stale-average';
import { staleFile } from './stale-file';
import { stalled } from './stalled';
import { untrainedAdapter } from './untrained-adapter';
import { untrainedRows } from './untrained-rows';
import { weightsReset } from './weights-reset';
import { zeroedRange } from './zeroed-range';
import { badChecksum } from './checksums';

/** Of two causes that are as grave and as early, that of the earlier detector leads. */
export const DETECTORS = [
  execution,
  badChecksum,
  recordedStep,
  nonFinite,
  damage,
  noWeights,
  allZero,
  zeroedRange,
  zeroOutput,
  configMismatch,
  outlier,
  staleFile,
  nonFiniteLoss,
  weightsReset,
  diverged,
  replicaMismatch,
  optimizerReset,
  scheduleReset,
  missingState,
  stalled,
  lostUpdates,
  noGradient,
  deadUnits,
  growth,
  jump,
  frozen,
  untrainedAdapter,
  untrainedRows,
  deltaMismatch,
  unreadable,
  notUnderstood,
  changed,
  relations,
  flatLoss,
  overfit,
  damagedLog,
  staleAverage,
  zeroWeights,
] as const;

type YieldOf<Detect> = Detect extends (subject: never) => Iterable<infer Item> ? Item : never;

/** A parting is between two runs, so it is looked for after the others. */
export type Fact = Exclude<YieldOf<(typeof DETECTORS)[number]>, Remark> | Parting;

export type FactOf<Kind extends Fact['kind']> = Extract<Fact, { kind: Kind }>;
