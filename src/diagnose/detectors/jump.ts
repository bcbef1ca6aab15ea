import { median, sum } from 'd3';
import {
  INTERVALS_BEFORE_A_JUMP,
  JUMP_FACTOR,
  pacesIn,
  timesUsual,
  type Jump,
} from '../../compare/jumps';
import { hasSteps } from '../../compare/places';
import type { Tensor } from '../../model/tensor';
import { unchecked, type Detector, type Subject } from '../detector';
import { rateIn } from '../signals/curves';
import { harmAt, type Harm } from '../signals/harm';
import {
  intervalsOf,
  isMatrix,
  membersOf,
  paceAgainst,
  weightsOf,
  type Member,
} from '../signals/intervals';

export interface TensorJump extends Jump {
  readonly tensor: Tensor;
  /** At once, where a warm-up only gathers pace. */
  readonly isSudden: boolean;
}

/** Jumps in intervals that follow one another are one event: the later ones echo the first. */
export interface Jumps<Kind extends 'jump' | 'spike'> {
  /** A `spike` comes too early in the run to be held against a habit. */
  readonly kind: Kind;
  readonly index: number;
  /** The weights that jump suddenly at `index`, the furthest first. None in an event that healthy runs have. */
  readonly weights: readonly TensorJump[];
  /** Optimizer state, buffers, slight or gradual moves, and the echoes. */
  readonly others: readonly TensorJump[];
  readonly harm: Harm;
  /** How many times its earlier level the learning rate was. */
  readonly rateFactor?: number;
  /** The relative L2 of the whole model. */
  readonly move: number;
}

/** A tensor that moves by less than this share of the whole model's movement is at rest. */
const SLIGHT = 0.1;
/** A warm-up gathers pace by less than this factor from one interval to the next, */
const GRADUAL = 4;
/** and never up to this relative L2. */
const VIOLENT = 0.5;
/** Vectors that hold less than this share of the values do not speak for a model. */
const SMALL_SHARE = 0.05;

function isSudden({ run }: Subject, { deltas }: Member, { index, relL2, previous }: Jump): boolean {
  // A `best.pt` without a step stands last, and may come from any time in the run.
  if (hasSteps(run) && run.checkpoints[index]!.step === null)
    return relL2 > sum(deltas.slice(0, index), (delta) => delta?.relL2 ?? 0);
  return relL2 >= Math.min(GRADUAL * previous, VIOLENT);
}

/** Before tensors have a habit to break, a spike stands out from both its sides, as no warm-up does. */
function earlyJumps(subject: Subject): Map<Member, Jump> {
  const intervals = intervalsOf(subject).filter(({ move }) => move > 0);
  const spike = intervals.slice(0, INTERVALS_BEFORE_A_JUMP).find((interval, at) => {
    const around = [intervals[at - 1], intervals[at + 1]];
    const isEnclosed =
      around.every(Boolean) ||
      (at > 0 && interval.move >= 1) ||
      harmAt(subject, interval.index) === 'lasting';
    return (
      isEnclosed &&
      around.some(Boolean) &&
      around.every((other) => !other || paceAgainst(interval, other) >= JUMP_FACTOR)
    );
  });
  if (!spike) return new Map();
  const { index } = spike;
  const beside = intervals[intervals.indexOf(spike) - 1] ?? intervals[1]!;
  return new Map(
    weightsOf(subject).flatMap((member) => {
      const [relL2, usual] = [member.deltas[index]?.relL2, member.deltas[beside.index]?.relL2];
      return relL2 && usual && relL2 >= JUMP_FACTOR * usual
        ? [[member, { index, relL2, usual, previous: usual }]]
        : [];
    }),
  );
}

function rateFactorAt(subject: Subject, index: number): number | undefined {
  const earlier = intervalsOf(subject)
    .filter((it) => it.index < index)
    .map((it) => rateIn(subject, it.index));
  const level = Math.min(median(earlier) ?? NaN, earlier.at(-1) ?? NaN);
  return rateIn(subject, index)! / level || undefined;
}

export const jump: Detector<Jumps<'jump'> | Jumps<'spike'>> = function* (subject) {
  const { run, history } = subject;
  const weights = new Set(weightsOf(subject));
  const values = sum(weights, ({ count }) => count);
  const usualOfModel = new Map(
    pacesIn(history.training, history.stepGaps).map((it) => [it.index, it.usual]),
  );
  const early = earlyJumps(subject);
  const byIndex = run.checkpoints.map(() => ({
    leading: [] as Member[],
    weights: [] as TensorJump[],
    others: [] as TensorJump[],
  }));
  for (const member of membersOf(subject)) {
    for (const found of early.has(member) ? [early.get(member)!, ...member.jumps] : member.jumps) {
      const { index, relL2, usual } = found;
      // A key's bias gets only rounding noise for a gradient, so any move is many times its usual.
      const wasAtRest = usual < SLIGHT * (usualOfModel.get(index) ?? 0);
      const isSlight = relL2 < (wasAtRest ? 1 : SLIGHT) * (history.training[index]!.relL2 ?? 0);
      const entry = {
        ...found,
        tensor: member.track.tensors[index]!,
        isSudden: isSudden(subject, member, found),
      };
      const isWeighty = weights.has(member) && !isSlight;
      byIndex[index]![isWeighty ? 'weights' : 'others'].push(entry);
      if (isWeighty && entry.isSudden) byIndex[index]!.leading.push(member);
    }
  }
  const furthestFirst = (a: Jump, b: Jump): number =>
    a.index - b.index || timesUsual(b) - timesUsual(a);
  let quiet: TensorJump[] = [];
  for (let index = 0; index < byIndex.length; index++) {
    const { leading, weights: own, others } = byIndex[index]!;
    const isViolent = leading.some(({ deltas }) => deltas[index]!.relL2! >= JUMP_FACTOR);
    if (
      !leading.some(isMatrix) &&
      !isViolent &&
      sum(leading, ({ count }) => count) <= SMALL_SHARE * values
    ) {
      quiet = quiet.concat(own, others);
      continue;
    }
    const isAgainstHabit = leading.some((member) => member.jumps.some((it) => it.index === index));
    const fact = {
      kind: isAgainstHabit ? 'jump' : 'spike',
      index,
      harm: harmAt(subject, index),
      rateFactor: rateFactorAt(subject, index),
      move: history.training[index]!.relL2 ?? 0,
    } as const;
    let echoes = others;
    while (byIndex[index + 1]?.weights[0])
      echoes = echoes.concat(byIndex[++index]!.weights, byIndex[index]!.others);
    yield { ...fact, weights: own.sort(furthestFirst), others: echoes.sort(furthestFirst) };
  }
  if (quiet[0])
    yield {
      kind: 'jump',
      index: quiet[0].index,
      weights: [],
      others: quiet.sort(furthestFirst),
      harm: 'unknown',
      move: 0,
    };
  const { length } = run.checkpoints;
  if (length < INTERVALS_BEFORE_A_JUMP + 2)
    yield unchecked(
      'jump',
      `only ${['one checkpoint', 'two checkpoints', 'three checkpoints', 'four checkpoints'][length - 1]}`,
    );
};
