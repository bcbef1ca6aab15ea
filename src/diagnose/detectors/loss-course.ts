import { median } from 'd3';
import type { Series } from '../../model/series';
import type { Detector, Subject } from '../detector';
import { lossOf } from '../signals/curves';
import { isDense } from '../signals/excursion';

/** Short of diverging, the loss ends no lower than it began. */
export interface FlatLoss {
  readonly kind: 'flat-loss';
  readonly index: number;
  readonly log?: Series;
  readonly from: number;
  readonly to: number;
}

/** The levels at which the loss begins and ends. */
export function lossEndsOf(subject: Subject): { from: number; to: number } | undefined {
  const values = Array.from(lossOf(subject)?.values ?? []).filter(Number.isFinite);
  if (values.length < 2) return undefined;
  const few = isDense(values) ? Math.ceil(values.length / 20) : 1;
  return { from: median(values.slice(0, few))!, to: median(values.slice(-few))! };
}

export const flatLoss: Detector<FlatLoss> = function* (subject) {
  const [loss, ends] = [lossOf(subject), lossEndsOf(subject)];
  if (loss?.mustFall && ends && ends.to >= ends.from)
    yield { kind: 'flat-loss', index: subject.run.checkpoints.length - 1, log: loss.log, ...ends };
};
