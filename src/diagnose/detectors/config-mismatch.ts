import { architectureOf } from '../../catalog/architecture/architecture';
import {
  contradictionsOf,
  wrapperIn,
  wrongRanksIn,
  type Contradiction,
} from '../../catalog/architecture/contradictions';
import { storedTwiceIn } from '../../catalog/architecture/tied';
import { deltaOf } from '../../model/measurements';
import { hasValues, sameShape } from '../../model/tensor';
import { unchecked, wanted, type Detector } from '../detector';

export interface ConfigMismatch {
  readonly kind: 'config-mismatch';
  readonly index: number;
  readonly contradictions: readonly Contradiction[];
}

export const configMismatch: Detector<ConfigMismatch> = function* ({ run, study }) {
  const reasons = new Set<string>();
  for (const [index, checkpoint] of run.checkpoints.entries()) {
    const ranks = wrongRanksIn(checkpoint);
    if (ranks.length > 0) yield { kind: 'config-mismatch', index, contradictions: ranks };
    // An exported graph names its weights in its own way, and damage has its own findings.
    if (
      !checkpoint.details.has('config.json') ||
      checkpoint.graph ||
      checkpoint.problems.length > 0
    )
      continue;
    const { settings, flow } = architectureOf(checkpoint);
    if (settings.source !== 'config.json' || settings.type === undefined) continue;
    if (wrapperIn(checkpoint).length > 0) {
      yield { kind: 'config-mismatch', index, contradictions: wrapperIn(checkpoint) };
      continue;
    }
    if (flow === undefined) {
      reasons.add(`the layout of this “${settings.type.slice(0, 40)}” model is not known`);
      continue;
    }
    const contradictions = [...contradictionsOf(checkpoint)];
    for (const [embedding, head] of storedTwiceIn(checkpoint)) {
      if (!sameShape(embedding.shape, head.shape)) continue;
      const delta = deltaOf(study.measurements, embedding, head);
      if (!delta && !(hasValues(embedding) && hasValues(head))) continue;
      if (!delta) yield wanted(embedding, head);
      else if (delta.relation === 'changed')
        contradictions.push({ what: 'untied', tensor: head, embedding });
    }
    if (contradictions.length > 0) yield { kind: 'config-mismatch', index, contradictions };
  }
  for (const reason of reasons) yield unchecked('config-mismatch', reason);
};
