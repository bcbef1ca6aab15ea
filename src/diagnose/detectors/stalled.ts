import { optimizerStepsOf } from '../../compare/training-state';
import { classOf } from '../../model/classes';
import type { Tensor } from '../../model/tensor';
import { unchecked, type Detector, type Subject } from '../detector';
import { rateIn } from '../signals/curves';
import { harmAt } from '../signals/harm';
import { isStarved } from '../signals/gradients';
import {
  intervalsOf,
  isMatrix,
  membersOf,
  paceAgainst,
  shortfallOf,
  startOfTail,
  statesOf,
  weightsOf,
  type Interval,
  type Member,
} from '../signals/intervals';

export type Stalled = {
  readonly kind: 'stalled';
  readonly index: number;
  /** The last checkpoint of the standstill. */
  readonly until: number;
} & (
  | { readonly cause: 'zero-rate' | 'dwindled' | 'stale-copy' | 'not-stepped' | 'unknown' }
  | { readonly cause: 'loss-scale'; readonly scale: number }
  /** The others go on. `frozen-layers` are normalisations whose weights stopped with their statistics;
   * `frozen-base` is the first layers, as a schedule of freezing leaves them. */
  | {
      readonly cause: 'eval-mode' | 'frozen-layers' | 'frozen-base' | 'stopped';
      readonly tensors: readonly Tensor[];
    }
);

/** Accumulation, or the steps that a loss scaler skips at its start, can rest the weights for so long. */
const SHORT_STEPS = 16;
/** Below a scale of 1, a scaler no longer does what it is for. */
const COLLAPSED_SCALE = 1;

function causeOf(
  subject: Subject,
  still: readonly Interval[],
  earlier: readonly Interval[],
): Stalled {
  const [index, until] = [still[0]!.index, still.at(-1)!.index];
  const found = { kind: 'stalled', index, until } as const;
  if (still.every((it) => rateIn(subject, it.index) === 0)) return { ...found, cause: 'zero-rate' };
  const [from, to] = [statesOf(subject)[index - 1]!, statesOf(subject)[until]!];
  const { lossScale: scale } = to;
  if (scale !== undefined && (scale < COLLAPSED_SCALE || scale < from.lossScale! / 2 ** 8))
    return { ...found, cause: 'loss-scale', scale };
  const stepped = optimizerStepsOf(to)! - optimizerStepsOf(from)!;
  if (stepped === 0) return { ...found, cause: 'not-stepped' };
  // A schedule that decays to nothing ends in updates too small to change a value.
  const last = earlier.at(-1);
  const hasDwindled = last && earlier.some((it) => paceAgainst(it, last) > 30);
  const rate = rateIn(subject, until);
  const isFaint =
    rate === undefined || earlier.some((it) => rateIn(subject, it.index)! > 1000 * rate);
  if (hasDwindled && isFaint) return { ...found, cause: 'dwindled' };
  return { ...found, cause: stepped > 0 ? 'stale-copy' : 'unknown' };
}

function* standstills(subject: Subject): Generator<Stalled> {
  const { checkpoints } = subject.run;
  const intervals = intervalsOf(subject);
  for (let at = 0; at < intervals.length; at++) {
    const start = at;
    while (intervals[at]?.move === 0) at++;
    const still = intervals.slice(start, at);
    if (still.length === 0) continue;
    const { stepUnit = 'step', label } = checkpoints[still[0]!.index]!;
    const isBrief =
      stepUnit === 'step' &&
      at < intervals.length &&
      still.reduce((sum, { steps }) => sum + (steps ?? 0), 0) <= SHORT_STEPS;
    // A loop that ends on a save writes its last weights twice, one step apart or under another name.
    const isFinalSave =
      at === intervals.length &&
      still.length === 1 &&
      start > 0 &&
      (!/\d/.test(label) ||
        (stepUnit === 'step' && still[0]!.steps! <= 1 && intervals[start - 1]!.steps! > 1));
    if (!isBrief && !isFinalSave)
      yield causeOf(
        subject,
        still,
        intervals.slice(0, start).filter(({ move }) => move > 0),
      );
  }
}

const layerOf = ({ tensor: { name } }: Member): string => name.replace(/[./][^./]*$/, '');

/** The model's first layers stand still whole, its last goes on, and the loss does not suffer. */
function isFrozenBase(
  subject: Subject,
  stops: readonly { member: Member; index: number }[],
): boolean {
  const weights = weightsOf(subject);
  const last = intervalsOf(subject).at(-1)!.index;
  const isMoving = ({ deltas }: Member): boolean => (deltas[last]?.changedElements ?? 0) > 0;
  const matrices = weights.filter(isMatrix);
  const trained = new Set(matrices.slice(matrices.findIndex(isMoving)));
  const layers = new Set(stops.map(({ member }) => layerOf(member)));
  return (
    stops.every(({ member }) => !trained.has(member)) &&
    !weights.some((it) => layers.has(layerOf(it)) && isMoving(it)) &&
    [...new Set(stops.map(({ index }) => index))].every((index) =>
      ['none', 'improved'].includes(harmAt(subject, index)),
    )
  );
}

function* stoppedTensors(subject: Subject): Generator<Stalled> {
  const moving = intervalsOf(subject).filter(({ move }) => move > 0);
  /** Most of its values changed in every interval, and then none did to the end. */
  function stopOf({ deltas, count }: Member): number | undefined {
    const start = startOfTail(moving, ({ index }) => deltas[index]?.changedElements === 0);
    const last = moving[start - 1];
    const wasBusy = last && (deltas[last.index]?.changedElements ?? 0) > count / 2;
    return wasBusy && paceAgainst(last, moving[start]!) < 10 ? moving[start]!.index : undefined;
  }
  const stopsAmong = (members: readonly Member[]) =>
    members.flatMap((member) =>
      member.rests > 0 && stopOf(member) !== undefined ? { member, index: stopOf(member)! } : [],
    );
  const statistics = stopsAmong(
    membersOf(subject).filter(({ tensor }) => {
      const found = classOf(tensor);
      return (
        found.kind === 'buffer' &&
        found.buffer === 'statistics' &&
        !/(?:^|[./_])ema[./_]/.test(tensor.name)
      );
    }),
  );
  const weights = stopsAmong(weightsOf(subject).filter((it) => !isStarved(subject, it)));
  const frozenLayers = new Set(weights.map(({ member }) => layerOf(member)));
  const matrices = weights.filter(({ member }) => isMatrix(member));
  const isBase = matrices.length > 0 && isFrozenBase(subject, matrices);
  const causes = {
    'eval-mode': statistics.filter(({ member }) => !frozenLayers.has(layerOf(member))),
    'frozen-layers': statistics.filter(({ member }) => frozenLayers.has(layerOf(member))),
    'frozen-base': isBase ? matrices : [],
    stopped: isBase ? [] : matrices,
  };
  for (const cause of Object.keys(causes) as (keyof typeof causes)[]) {
    const stops = causes[cause].sort((a, b) => a.index - b.index);
    if (stops[0])
      yield {
        kind: 'stalled',
        index: stops[0].index,
        until: moving.at(-1)!.index,
        cause,
        tensors: stops.map(({ member }) => member.tensor),
      };
  }
}

export const stalled: Detector<Stalled> = function* (subject) {
  const shortfall = shortfallOf(subject, 2);
  if (shortfall) return yield unchecked('stalled', shortfall);
  // The checkpoints of one computation share their weights.
  if (subject.run.checkpoints.some(({ execution }) => execution)) return;
  yield* standstills(subject);
  yield* stoppedTensors(subject);
};
