import type { Tensor } from '../../model/tensor';
import type { Detector } from '../detector';
import { intervalsOf, isAverage, membersOf, weightsOf, type Member } from '../signals/intervals';

/** A moving average whose decay is too slow for the run still holds mostly its initial weights. */
export interface StaleAverage {
  readonly kind: 'stale-average';
  readonly index: number;
  readonly tensor: Tensor;
  /** How far it has moved, as a share of how far the model has. */
  readonly share: number;
}

const HARDLY = 1 / 10;

export const staleAverage: Detector<StaleAverage> = function* (subject) {
  const intervals = intervalsOf(subject);
  const weights = weightsOf(subject).filter((it) => !isAverage(it));
  const averages = membersOf(subject).filter(isAverage);
  if (!averages[0] || intervals.length === 0) return;
  const pathOf = (members: readonly Member[]): number =>
    intervals.reduce(
      (path, { index }) =>
        path +
        Math.sqrt(
          members.reduce((sum, { deltas }) => sum + (deltas[index]?.distance ?? 0) ** 2, 0),
        ),
      0,
    );
  const share = pathOf(averages) / pathOf(weights);
  if (share < HARDLY)
    yield {
      kind: 'stale-average',
      index: intervals.at(-1)!.index,
      tensor: averages[0].tensor,
      share,
    };
};
