import { isReadable } from '../../compare/change';
import { classOf } from '../../model/classes';
import { statisticsOf } from '../../model/measurements';
import type { Tensor } from '../../model/tensor';
import type { Detector } from '../detector';
import { isMatrix, weightsOf } from '../signals/intervals';

export interface AllZero {
  readonly kind: 'all-zero';
  readonly index: number;
  readonly places: readonly number[];
}

export const allZero: Detector<AllZero> = function* ({ run, study: { measurements }, history }) {
  const isAwaited = (tensor: Tensor): boolean =>
    isReadable(measurements, tensor) && !statisticsOf(measurements, tensor);
  const places = [...run.checkpoints.keys()].filter((index) => {
    const { values, nonZero } = history.totals[index]!;
    return values > 0 && nonZero === 0 && !run.checkpoints[index]!.tensors.some(isAwaited);
  });
  if (places[0] !== undefined) yield { kind: 'all-zero', index: places[0], places };
};

/** Matrices of a lone checkpoint that are all zero, as a last layer may start. */
export interface ZeroWeights {
  readonly kind: 'zero-weights';
  readonly index: number;
  readonly tensors: readonly Tensor[];
}

export const zeroWeights: Detector<ZeroWeights> = function* (subject) {
  if (subject.run.checkpoints.length > 1 || subject.history.totals[0]!.nonZero === 0) return;
  const tensors = weightsOf(subject).flatMap((member) => {
    const found = classOf(member.tensor);
    const isZero = member.tensor.shape[0]! > 1 && member.statistics[0]?.zeros === member.count;
    return isZero && isMatrix(member) && found.kind === 'weight' && found.isParameter
      ? member.tensor
      : [];
  });
  if (tensors.length > 0) yield { kind: 'zero-weights', index: 0, tensors };
};
