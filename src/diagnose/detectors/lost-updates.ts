import { greatest, max, median, sum } from 'd3';
import { classOf } from '../../model/classes';
import { unchecked, type Detector, type Subject } from '../detector';
import { rateIn } from '../signals/curves';
import {
  intervalsOf,
  isEmbedding,
  isMatrix,
  membersOf,
  shortfallOf,
  weightsOf,
  type Member,
} from '../signals/intervals';

export interface LostUpdates {
  readonly kind: 'lost-updates';
  readonly index: number;
  readonly dtype: string;
  /** Of the matrices' values, those that changed in the interval in which most did. */
  readonly changedShare: number;
  readonly rate?: number;
}

const FRACTION_BITS: Readonly<Record<string, number>> = { bf16: 7, f16: 10, f8e4m3: 3, f8e5m2: 2 };

/** In a type that can take its updates, nearly every value changes between two checkpoints. */
const MOST_VALUES = 2 / 3;
/** So many changes that were due for each one seen are no chance. */
const DUE_CHANGES = 20;

const spacingAt = (size: number, dtype: string): number =>
  2 ** (Math.floor(Math.log2(size)) - FRACTION_BITS[dtype]!);

/** Each sampled value with how far it moved, and the gap between it and the next value of its type. */
function movesOf(members: readonly Member[], from: number, to: number) {
  return members.flatMap(({ statistics, tensor }) => {
    const [a, b] = [statistics[from]?.sample, statistics[to]?.sample];
    if (!a || !b || a.length !== b.length) return [];
    return Array.from(a, (value, at) => {
      const size = Math.max(Math.abs(value), Math.abs(b[at]!));
      const spacing = spacingAt(size, tensor.dtype);
      return { move: Math.abs(b[at]! - value), spacing };
    });
  });
}

/**
 * Weights that were only cast drift across their rounding steps, large values too, though less often.
 * Where the updates themselves are rounded, a value that is large beside them never moves.
 */
function areLargeValuesStuck(coarse: readonly Member[], from: number, to: number): boolean {
  // A move of several steps is no mere crossing of one, and so shows the drift.
  const drift = median(
    movesOf(coarse, from, to).filter(({ move, spacing }) => move > 2 * spacing),
    ({ move }) => move,
  );
  const values = movesOf(coarse.filter(isMatrix), from, to).sort((a, b) => a.spacing - b.spacing);
  const large = values.slice(values.length >> 1);
  const due = sum(large, ({ spacing }) => Math.min((drift ?? 0) / spacing, 1));
  return due >= DUE_CHANGES && large.filter(({ move }) => move > 0).length < due / DUE_CHANGES;
}

/** PyTorch keeps moments in the type of their weight. Undefined without them. */
function isTrainedIn(subject: Subject, dtype: string): boolean | undefined {
  const moments = membersOf(subject).filter(
    (it) => isMatrix(it) && classOf(it.tensor).kind === 'slot',
  );
  return moments.length > 0 ? moments.every(({ tensor }) => tensor.dtype === dtype) : undefined;
}

/** Whole matrices stand still, and nothing else moves by a quarter of their rounding step: they are not frozen. */
function isAllBelowRounding(subject: Subject, coarse: readonly Member[]): boolean {
  const still = coarse.filter(({ moves, rests }) => moves === 0 && rests > 0);
  const spacing = median(still, ({ statistics, tensor }) =>
    spacingAt(statistics.at(-1)?.std ?? NaN, tensor.dtype),
  );
  const moving = weightsOf(subject).filter(({ moves }) => moves > 0);
  const largest = max(moving, ({ deltas }) => max(deltas, (delta) => delta?.maxAbs));
  return (
    largest! < spacing! / 4 &&
    moving.every(({ tensor }) => tensor.dtype in FRACTION_BITS && classOf(tensor).kind === 'weight')
  );
}

export const lostUpdates: Detector<LostUpdates> = function* (subject) {
  const all = weightsOf(subject).filter((it) => isMatrix(it) && !isEmbedding(it));
  const coarse = all.filter(({ tensor }) => tensor.dtype in FRACTION_BITS);
  if (coarse.length === 0) return;
  const shortfall = shortfallOf(subject, 2);
  if (shortfall) return yield unchecked('lost-updates', shortfall);
  const isFaint = isAllBelowRounding(subject, coarse);
  const matrices = coarse.filter(({ moves }) => isFaint || moves > 0);
  const intervals = intervalsOf(subject).filter(({ move }) => move > 0);
  if (
    !intervals[0] ||
    matrices.length < all.filter(({ moves }) => moves > 0).length / 2 ||
    !matrices[0]
  )
    return;
  const shareIn = (index: number): number =>
    sum(matrices, ({ deltas }) => deltas[index]?.changedElements ?? 0) /
    sum(matrices, ({ count }) => count);
  const changedShare = max(intervals, ({ index }) => shareIn(index))!;
  if (changedShare >= MOST_VALUES) return;
  const { dtype } = greatest(matrices, ({ count }) => count)!.tensor;
  const isLost =
    isTrainedIn(subject, dtype) ??
    (isFaint ||
      areLargeValuesStuck(
        weightsOf(subject).filter(
          (it) => it.tensor.dtype === dtype && it.moves > 0 && !isEmbedding(it),
        ),
        intervals[0].index - 1,
        intervals.at(-1)!.index,
      ));
  const rate = median(intervals, ({ index }) => rateIn(subject, index));
  if (isLost) yield { kind: 'lost-updates', index: intervals[0].index, dtype, changedShare, rate };
};
