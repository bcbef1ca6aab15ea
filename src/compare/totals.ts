import { isWeight } from '../model/classes';
import { nonFiniteCount, type Delta, type Statistics } from '../model/measurements';
import { byteSizeOf, countOf, sameShape, type Tensor } from '../model/tensor';

/** Sums over one checkpoint, and over the interval that ends at it. */
export class Totals {
  /** Counts of tensors. */
  read = 0;
  nonZero = 0;
  nonFinite = 0;
  added = 0;
  removed = 0;
  changed = 0;
  /** Among the changed. */
  reshaped = 0;
  same = 0;
  values = 0;
  addedBytes = 0;
  removedBytes = 0;
  /** The whole size of the tensors that changed or were reshaped. */
  changedBytes = 0;
  private squaredDistance = 0;
  private squaredNorm = 0;

  /** Of all weights together. */
  get relL2(): number | null {
    const ratio = Math.sqrt(this.squaredDistance / this.squaredNorm);
    return Number.isFinite(ratio) ? ratio : null;
  }

  takeListing(before: Tensor | undefined, after: Tensor | undefined): void {
    if (before && !after) {
      this.removed++;
      this.removedBytes += byteSizeOf(before);
    } else if (after && !before) {
      this.added++;
      this.addedBytes += byteSizeOf(after);
    } else if (before && after && !sameShape(before.shape, after.shape)) {
      this.changed++;
      this.reshaped++;
      this.changedBytes += byteSizeOf(after);
    }
  }

  takeStatistics(tensor: Tensor, statistics: Statistics): void {
    const count = countOf(tensor.shape);
    this.read++;
    this.values += count;
    if (statistics.zeros < count) this.nonZero++;
    if (nonFiniteCount(statistics) > 0) this.nonFinite++;
  }

  takeDelta(after: Tensor, { changedElements, distance, normBefore }: Delta): void {
    if (changedElements === 0) this.same++;
    else {
      this.changed++;
      this.changedBytes += byteSizeOf(after);
    }
    if (!isWeight(after)) return;
    this.squaredDistance += distance ** 2;
    this.squaredNorm += normBefore ** 2;
  }
}
