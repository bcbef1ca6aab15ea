import { tensorNamed } from '../../model/checkpoint';
import { isTrained, isWeight } from '../../model/classes';
import { deltaOf, nonFiniteCount, statisticsOf, type Delta } from '../../model/measurements';
import { hasValues, sameShape, type Tensor } from '../../model/tensor';
import { verified, wanted, type Detector } from '../detector';

export interface ReplicaMismatch {
  readonly kind: 'replica-mismatch';
  readonly index: number;
  /** Each rank's BatchNorm sees its own batches, so buffers differ in a sound run. */
  readonly among: 'weights' | 'buffers';
  /** They differ as the shares of a tensor-parallel model do, whose files have like names and shapes. */
  readonly mayBeShares: boolean;
  /** A weight that is not finite in another rank's file, which no other detector sees. */
  readonly spoiled?: { readonly tensor: Tensor; readonly rank: number };
  readonly mismatches: readonly {
    readonly tensor: Tensor;
    readonly rank: number;
    readonly delta: Delta;
  }[];
}

/** Copies that drift apart keep much of their common start. */
const UNRELATED_COSINE = 0.5;
const NORM = /norm|(^|[./_])ln([./_\d]|$)/i;

/** Tensor parallelism cuts the matrices, and leaves every rank the same normalisations. */
function lookLikeShares(mismatches: ReplicaMismatch['mismatches']): boolean {
  const matrices = mismatches.filter(({ tensor }) => tensor.shape.length > 1);
  const unrelated = matrices.filter(({ delta }) => Math.abs(delta.cosine ?? 0) < UNRELATED_COSINE);
  return (
    unrelated.length > matrices.length / 2 &&
    !mismatches.some(({ tensor }) => tensor.shape.length === 1 && NORM.test(tensor.name))
  );
}

export const replicaMismatch: Detector<ReplicaMismatch> = function* ({ run, study }) {
  const told = new Set<string>();
  let [compared, pending] = [0, 0];
  for (const [index, checkpoint] of run.checkpoints.entries()) {
    const mismatches = new Map<string, ReplicaMismatch['mismatches'][number]>();
    let spoiled: ReplicaMismatch['spoiled'];
    for (const { rank, tensors } of checkpoint.replicas ?? []) {
      for (const copy of tensors.filter(isWeight)) {
        const tensor = tensorNamed(checkpoint, copy.name);
        if (!tensor || !sameShape(tensor.shape, copy.shape)) continue;
        const delta = deltaOf(study.measurements, tensor, copy);
        // A checkpoint that was deleted keeps its deltas, and not its values.
        if (!delta && !(hasValues(tensor) && hasValues(copy))) continue;
        compared++;
        const [own, other] = [tensor, copy].map((it) => statisticsOf(study.measurements, it));
        if (own && other && isTrained(tensor) && nonFiniteCount(other) > nonFiniteCount(own))
          spoiled ??= { tensor, rank };
        if (!delta) yield (pending++, wanted(tensor, copy));
        else if (delta.changedElements > 0 && !mismatches.has(copy.name))
          mismatches.set(copy.name, { tensor, rank, delta });
      }
    }
    for (const among of ['weights', 'buffers'] as const) {
      const found = [...mismatches.values()].filter(
        ({ tensor }) => isTrained(tensor) === (among === 'weights'),
      );
      if (found.length === 0 || told.has(among)) continue;
      told.add(among);
      yield {
        kind: 'replica-mismatch',
        index,
        among,
        mayBeShares: among === 'weights' && lookLikeShares(found),
        ...(among === 'weights' && spoiled && { spoiled }),
        mismatches: found.sort((a, b) => (b.delta.relL2 ?? 0) - (a.delta.relL2 ?? 0)),
      };
    }
  }
  if (compared > 0 && pending === 0 && !told.has('weights'))
    yield verified('that the ranks’ copies of a weight agree');
};
