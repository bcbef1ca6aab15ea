import { median } from 'd3';
import { isReadable } from '../../compare/change';
import { classOf } from '../../model/classes';
import { statisticsOf } from '../../model/measurements';
import type { Tensor } from '../../model/tensor';
import type { Detector } from '../detector';
import { isMatrix, weightsOf, type Member } from '../signals/intervals';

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

/** Matrices or norms of a lone checkpoint that are all zero, as a last layer may start. */
export interface ZeroWeights {
  readonly kind: 'zero-weights';
  readonly index: number;
  readonly tensors: readonly Tensor[];
  /** The checkpoints in which it is the final norm, which lets nothing of the input through. */
  readonly silenced?: readonly number[];
}

const NORM = /(?:norm|(?:^|[./_])(?:ln|bn))\w*[./](?:weight|gamma|scale)$/i;
const FINAL_NORM =
  /^\D*?(?<![^./])(?:norm|ln_f|norm_f|ln_final|(?:final|output)_(?:layer_?)?norm)[./](?:weight|gamma|scale)$/i;

const isNorm = ({ tensor }: Member): boolean => tensor.shape.length === 1 && NORM.test(tensor.name);
const isZeroAt = ({ statistics, count }: Member, index: number): boolean =>
  statistics[index]?.zeros === count;

/** Some families store a norm's weight less one, so zero counts only among norms that are not near it. */
function isAmongScales(norms: readonly Member[], index: number): boolean {
  return (median(norms, ({ statistics }) => statistics[index]?.mean) ?? 0) > 0.01;
}

export const zeroOutput: Detector<ZeroWeights> = function* (subject) {
  const norms = weightsOf(subject).filter(isNorm);
  for (const final of norms.filter(({ tensor }) => FINAL_NORM.test(tensor.name))) {
    // A vision tower beside it may be of another family.
    const model = final.tensor.name.replace(/[^./]+[./][^./]+$/, '');
    const others = norms.filter((it) => it !== final && it.tensor.name.startsWith(model));
    const silenced = [...subject.run.checkpoints.keys()].filter(
      (index) => isZeroAt(final, index) && isAmongScales(others, index),
    );
    // One that starts at zero trains away from it.
    const isStart = silenced.length === 1 && silenced[0] === 0 && final.moves > 0;
    if (silenced[0] !== undefined && !isStart)
      yield { kind: 'zero-weights', index: silenced[0], tensors: [final.tensor], silenced };
  }
};

export const zeroWeights: Detector<ZeroWeights> = function* (subject) {
  if (subject.run.checkpoints.length > 1 || subject.history.totals[0]!.nonZero === 0) return;
  const hasScales = isAmongScales(weightsOf(subject).filter(isNorm), 0);
  const tensors = weightsOf(subject).flatMap((member) => {
    const found = classOf(member.tensor);
    const isZero = member.tensor.shape[0]! > 1 && isZeroAt(member, 0);
    const isInnerNorm = hasScales && isNorm(member) && !FINAL_NORM.test(member.tensor.name);
    return isZero &&
      (isMatrix(member) || isInnerNorm) &&
      found.kind === 'weight' &&
      found.isParameter
      ? member.tensor
      : [];
  });
  if (tensors.length > 0) yield { kind: 'zero-weights', index: 0, tensors };
};
