import { group, max, median, min } from 'd3';
import { classOf, expertBankOf } from '../../model/classes';
import { DTYPES, isDType } from '../../model/dtypes';
import type { Tensor } from '../../model/tensor';
import { unchecked, type Detector, type Subject } from '../detector';
import { lossOf, rateIn, rateRiseOf, storedLossOf, type RateRise } from '../signals/curves';
import { isStarved, turnOf } from '../signals/gradients';
import { harmAt, hasLearnedBy, lossLevelIn } from '../signals/harm';
import {
  beginsAtFirstSave,
  intervalsOf,
  isEmbedding,
  isMatrix,
  shortfallOf,
  startOfTail,
  weightsOf,
  type Interval,
  type Member,
} from '../signals/intervals';

export interface DeadLayer {
  readonly tensor: Tensor;
  readonly index: number;
  readonly units: 'units' | 'experts' | 'tokens';
  readonly dead: number;
  readonly of: number;
}

export interface DeadUnits {
  readonly kind: 'dead-units';
  readonly index: number;
  /** `many` are half of a layer's units or a quarter of its experts. */
  readonly extent: 'many' | 'few';
  readonly layers: readonly DeadLayer[];
  readonly isFromStart: boolean;
  readonly rate?: RateRise;
  /** The loss of the dead net, where no checkpoint had a better one. */
  readonly unlearnedLoss?: number;
}

/** In a smaller layer, half may be dead from their initialisation by mere chance. */
const LEAST = { units: 8, tokens: 8, experts: 4 };
/** Below this share, as in any net of ReLUs, dead units are not worth a note. */
const NOTED_SHARE = 1 / 8;
/** Momentum still carries an expert that gets nothing, by far less than this share of the others' turn. */
const RESTING_TURN = 1 / 100;
/** A pretrained model comes with a few layers of mostly dead channels, which are no fault of this run. */
const INHERITED_SHARE = 1 / 10;
/** Of the first known learning rate. */
const FAINT_RATE = 1 / 1000;

/** With so many of a layer's units dead, the loss is that of a net that knows nothing. */
const RUINED_SHARE = 0.9;
const HEAD = /(?:^|[./])(?:(?:lm_)?head|classifier|logits|fc_out)[./](?:weight|kernel)$/;

/** An embedding under any name is a matrix without a bias, first in the model or as long as its head. */
function unitsOf(
  member: Member,
  matrices: readonly Member[],
  names: ReadonlySet<string>,
): DeadLayer['units'] {
  const { name, shape } = member.tensor;
  const found = classOf(member.tensor);
  const hasBias =
    names.has(name.replace(/(?:weight|kernel)(?=\w*$)/, 'bias')) && /weight|kernel/.test(name);
  if (shape.length === 3 && /expert|moe/i.test(name)) return 'experts';
  // No activation follows a head. Its rows rest where their classes never come up.
  const isHead =
    HEAD.test(name) ||
    (member === matrices.at(-1) &&
      matrices.some((it) => isEmbedding(it) && it.tensor.shape[0] === shape[0]));
  if (isHead && shape.length === 2) return 'tokens';
  const isVocabulary =
    member === matrices[0] ||
    (shape[0]! > shape[1]! && shape[0] === matrices.at(-1)!.tensor.shape[0]);
  const isTable = shape.length === 2 && !hasBias && (isEmbedding(member) || isVocabulary);
  return isTable || (found.kind === 'adapter' && /emb|wte/.test(name)) ? 'tokens' : 'units';
}

/** In a coarse type a row may stand still by rounding alone, unless most values of the others move. */
function stillRowsOf({ tensor, deltas, count }: Member, index: number): number {
  const { stillRows = 0, changedElements = 0 } = deltas[index] ?? {};
  const isCoarse =
    !isDType(tensor.dtype) ||
    DTYPES[tensor.dtype].blockBytes < 4 ||
    DTYPES[tensor.dtype].kind === 'block';
  const live = Math.max(1 - stillRows / tensor.shape[0]!, NOTED_SHARE);
  return isCoarse && changedElements < (count * live) / 2 ? 0 : stillRows;
}

/** Units that rest for one interval may wake, so they must have rested for two, where there are two. */
function layerOf(
  tensor: Tensor,
  units: DeadLayer['units'],
  of: number,
  intervals: readonly Interval[],
  deadIn: (index: number) => number,
): DeadLayer | [] {
  const dead = Math.min(...intervals.slice(-2).map(({ index }) => deadIn(index)));
  if (of < LEAST[units] || dead < NOTED_SHARE * of) return [];
  const bar = Math.min(dead, of * (units === 'experts' ? 1 / 4 : 1 / 2));
  return {
    tensor,
    units,
    dead,
    of,
    index: intervals[startOfTail(intervals, ({ index }) => deadIn(index) >= bar)]!.index,
  };
}

function layersOf(subject: Subject, intervals: readonly Interval[]): DeadLayer[] {
  const weights = weightsOf(subject);
  const matrices = weights.filter(isMatrix);
  const names = new Set(weights.map(({ tensor }) => tensor.name));
  const isNumbered = ({ tensor }: Member): boolean => expertBankOf(tensor) !== undefined;
  const banks = group(matrices.filter(isNumbered), ({ tensor }) => expertBankOf(tensor));
  return [
    ...matrices
      .filter((member) => member.moves > 0 && !isNumbered(member) && !isStarved(subject, member))
      .flatMap((member) =>
        layerOf(
          member.tensor,
          unitsOf(member, matrices, names),
          member.tensor.shape[0]!,
          intervals,
          (index) => stillRowsOf(member, index),
        ),
      ),
    ...[...banks.values()].flatMap((experts) => {
      const deadIn = (index: number): Member[] => {
        const most = max(experts, (expert) => turnOf(expert, index)) ?? 0;
        return experts.filter((expert) => turnOf(expert, index) <= RESTING_TURN * most);
      };
      const dead = deadIn(intervals.at(-1)!.index);
      if (!dead[0] || dead.length === experts.length) return [];
      return layerOf(
        dead[0].tensor,
        'experts',
        experts.length,
        intervals,
        (index) => deadIn(index).length,
      );
    }),
  ];
}

const isMany = ({ units, dead, of }: DeadLayer): boolean =>
  units !== 'tokens' && dead >= of * (units === 'experts' ? 1 / 4 : 1 / 2);

/** Where the rate has decayed to nothing, rows stand still by rounding. */
function tellingIntervals(subject: Subject): Interval[] {
  const moving = intervalsOf(subject).filter(({ move }) => move > 0);
  const rates = moving.map(({ index }) => rateIn(subject, index));
  const usual = rates.find(Boolean) ?? 0;
  return moving.filter((_, at) => !(rates[at]! < FAINT_RATE * usual));
}

/** A layer with no live unit left would ruin the loss. One that stops whole and does no harm was frozen. */
function isFrozen(subject: Subject, { tensor, index, dead, of }: DeadLayer): boolean {
  const member = dead === of && weightsOf(subject).find((it) => it.tensor === tensor);
  if (!member || !member.deltas[index - 1] || stillRowsOf(member, index - 1) >= of / 2)
    return false;
  return (
    hasLearnedBy(subject, index - 1) && ['none', 'improved'].includes(harmAt(subject, index - 1))
  );
}

/** The loss was no lower before the units died than it has stayed since, and had come down near that. */
function unlearnedLossOf(subject: Subject, layers: readonly DeadLayer[]): number | undefined {
  const isRuined = layers.some(
    ({ units, dead, of }) => units === 'units' && dead >= RUINED_SHARE * of,
  );
  if (!isRuined || !beginsAtFirstSave(subject) || !lossOf(subject)?.mustFall) return undefined;
  const levels = subject.run.checkpoints.map((_, index) => lossLevelIn(subject, index));
  const { index } = layers[0]!;
  const dead = median(levels.slice(index), (level) => level) ?? NaN;
  const gainIn = (from: number, to?: number): number =>
    (dead - min(levels.slice(from, to), (level) => level)!) / Math.abs(dead);
  const isFlat = gainIn(0, index + 1) > -1 / 4 && gainIn(index) < 1 / 5;
  return isFlat && gainIn(0, index) < 1 / 20 ? dead : undefined;
}

export const deadUnits: Detector<DeadUnits> = function* (subject) {
  const shortfall = shortfallOf(subject, 2);
  if (shortfall) return yield unchecked('dead-units', shortfall);
  const intervals = tellingIntervals(subject);
  if (!intervals[0]) return;
  const all = layersOf(subject, intervals).filter((layer) => !isFrozen(subject, layer));
  const isOld = ({ index, units }: DeadLayer): boolean =>
    units === 'units' && index === intervals[0]!.index;
  const moving = weightsOf(subject).filter((it) => isMatrix(it) && it.moves > 0);
  const areFew =
    all.filter((it) => isMany(it) && isOld(it)).length < INHERITED_SHARE * moving.length;
  for (const [many, found] of group(all, (it) => isMany(it) && !(areFew && isOld(it)))) {
    const layers = found.sort((a, b) => a.index - b.index || b.dead / b.of - a.dead / a.of);
    const { index } = layers[0]!;
    const rate =
      many && index > 1 ? rateRiseOf(subject, storedLossOf(subject), index - 2, index) : undefined;
    yield {
      kind: 'dead-units',
      index,
      extent: many ? 'many' : 'few',
      layers,
      isFromStart: index === intervals[0].index,
      rate,
      unlearnedLoss: many ? unlearnedLossOf(subject, layers) : undefined,
    };
  }
};
