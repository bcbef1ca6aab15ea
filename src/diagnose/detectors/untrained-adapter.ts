import { group } from 'd3';
import { classOf } from '../../model/classes';
import type { Tensor } from '../../model/tensor';
import type { Detector } from '../detector';
import { membersOf } from '../signals/intervals';

export interface UntrainedAdapter {
  readonly kind: 'untrained-adapter';
  readonly index: number;
  /** Empty where the model holds only one. */
  readonly adapter: string;
  /** Its factors that start at zero. */
  readonly tensors: readonly Tensor[];
  /** Every adapter starts so: that is no fault in one that goes on to train. */
  readonly trainsLater: boolean;
}

export const untrainedAdapter: Detector<UntrainedAdapter> = function* (subject) {
  const factors = membersOf(subject).flatMap((member) => {
    const found = classOf(member.tensor);
    return found.kind === 'adapter' && found.startsAtZero ? { ...found, member } : [];
  });
  for (const [adapter, all] of group(factors, (factor) => factor.adapter)) {
    const scales = all.filter(({ factor }) => factor === 'scales');
    const members = (scales.length > 0 ? scales : all).map(({ member }) => member);
    for (const index of subject.run.checkpoints.keys()) {
      const held = members.filter(({ track }) => track.tensors[index]);
      if (
        held.length === 0 ||
        !held.every(({ statistics, count }) => count > 0 && statistics[index]?.zeros === count)
      )
        continue;
      const trainsLater = held.some(({ statistics }) =>
        statistics.some((it, at) => at > index && it?.l2),
      );
      yield {
        kind: 'untrained-adapter',
        index,
        adapter,
        tensors: held.map(({ track }) => track.tensors[index]!),
        trainsLater,
      };
      break;
    }
  }
};
