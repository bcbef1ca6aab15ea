import type { Subject } from '../detector';
import type { Fact, FactOf } from '../detectors';
import { changed, parting } from './comparisons';
import { configMismatch, noWeights, outlier, untrainedRows, zeroedRange } from './contents';
import {
  allZero,
  damage,
  deltaMismatch,
  notUnderstood,
  replicaMismatch,
  unreadable,
  untrainedAdapter,
  zeroWeights,
} from './damage';
import { failedNode, inconsistentState, origins } from './execution';
import { deadUnits, frozen, lostUpdates, noGradient, staleAverage, stalled } from './learning';
import { diverged, flatLoss, nonFiniteLoss, overfit, damagedLog } from './loss';
import { growth, jump } from './movement';
import { nonFinite } from './non-finite';
import { recordedStep } from './recorded-step';
import { copy, countReset, missingState, weightsReset } from './restarts';
import { staleFile } from './stale-file';
import type { Wording, Words } from './words';
import { badChecksum } from './checksums';

const WORDINGS: {
  readonly [Kind in Fact['kind']]: (fact: FactOf<Kind>, subject: Subject) => Words;
} = {
  'non-finite-origin': origins,
  'nan-origin': origins,
  'failed-node': failedNode,
  'inconsistent-state': inconsistentState,
  'recorded-step': recordedStep,
  'non-finite': nonFinite,
  'bad-checksum': badChecksum,
  truncated: damage,
  'missing-shard': damage,
  'extra-bytes': damage,
  'all-zero': allZero,
  'zeroed-range': zeroedRange,
  'no-weights': noWeights,
  'config-mismatch': configMismatch,
  outlier,
  'untrained-rows': untrainedRows,
  'non-finite-loss': nonFiniteLoss,
  'weights-reset': weightsReset,
  copy,
  diverged,
  'replica-mismatch': replicaMismatch,
  'optimizer-reset': countReset,
  'schedule-reset': countReset,
  'missing-state': missingState,
  stalled,
  'stale-file': staleFile,
  'lost-updates': lostUpdates,
  'no-gradient': noGradient,
  'dead-units': deadUnits,
  growth,
  jump,
  spike: jump,
  frozen,
  'untrained-adapter': untrainedAdapter,
  'delta-mismatch': deltaMismatch,
  unreadable,
  'not-understood': notUnderstood,
  changed,
  'flat-loss': flatLoss,
  overfit,
  'damaged-log': damagedLog,
  'stale-average': staleAverage,
  'zero-weights': zeroWeights,
  parting,
};

export const wordsFor = (fact: Fact, subject: Subject): Words =>
  (WORDINGS[fact.kind] as Wording<Fact['kind']>)(fact, subject);
