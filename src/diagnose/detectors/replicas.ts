import { tensorNamed } from '../../model/checkpoint';
import { isTrained, isWeight } from '../../model/classes';
import { deltaOf, type Delta } from '../../model/measurements';
import { hasValues, sameShape, type Tensor } from '../../model/tensor';
import { verified, wanted, type Detector } from '../detector';

export interface ReplicaMismatch {
  readonly kind: 'replica-mismatch';
  readonly index: number;
  /** Each rank's BatchNorm sees its own batches, so buffers differ in a sound run. */
  readonly among: 'weights' | 'buffers';
  readonly mismatches: readonly {
    readonly tensor: Tensor;
    readonly rank: number;
    readonly delta: Delta;
  }[];
}

export const replicaMismatch: Detector<ReplicaMismatch> = function* ({ run, study }) {
  const told = new Set<string>();
  let [compared, pending] = [0, 0];
  for (const [index, checkpoint] of run.checkpoints.entries()) {
    const mismatches = new Map<string, ReplicaMismatch['mismatches'][number]>();
    for (const { rank, tensors } of checkpoint.replicas ?? []) {
      for (const copy of tensors.filter(isWeight)) {
        const tensor = tensorNamed(checkpoint, copy.name);
        if (!tensor || !sameShape(tensor.shape, copy.shape)) continue;
        const delta = deltaOf(study.measurements, tensor, copy);
        // A checkpoint that was deleted keeps its deltas, and not its values.
        if (!delta && !(hasValues(tensor) && hasValues(copy))) continue;
        compared++;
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
        mismatches: found.sort((a, b) => (b.delta.relL2 ?? 0) - (a.delta.relL2 ?? 0)),
      };
    }
  }
  if (compared > 0 && pending === 0 && !told.has('weights'))
    yield verified('that the ranks hold the same weights');
};
