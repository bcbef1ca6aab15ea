// The story of a NaN: where it appears, what came before it, and which checkpoint is still good.
import type { Sentence, Target } from '../../model/finding';
import { nonFiniteCount, type Statistics } from '../../model/measurements';
import { countOf } from '../../model/tensor';
import { formatCount, formatShare, plural } from '../../model/wording';
import type { RunHistory } from '../../compare/history';
import { isMetric } from './harmless';
import { leapSentence, leapTarget, neighbourSentence, type Leap } from './jump';
import type { Spoiled } from './non-finite';
import {
  atPlace,
  groupOf,
  listOf,
  placeLink,
  resumeFrom,
  plainText,
  say,
  strong,
  tensorLink,
  type Marking,
  type Telling,
} from './telling';

function wordFor(spoiled: readonly Spoiled[]): string {
  const withNan = spoiled.filter(({ statistics }) => statistics.nan > 0).length;
  if (withNan === 0) return 'Inf';
  return withNan === spoiled.length ? 'NaN' : 'NaN or Inf';
}

const hasSpoiledMetric = ({ tracks }: RunHistory, index: number): boolean =>
  tracks.some(({ statistics, track }) => statistics[index]?.nan && isMetric(track.tensors[index]!));

/** Which tensors went first, and how badly. */
function whoSentence(story: RunHistory, first: readonly Spoiled[]): Sentence {
  const { index, tensor, statistics } = first[0]!;
  const { id, tensors } = story.run.checkpoints[index]!;
  const isAll = story.isRead(index);
  const place = { checkpoint: id, tab: 'tensor' };
  // The figures count what the headline names.
  const isNan = wordFor(first) === 'NaN';
  const countIn = (counts: Statistics): number => (isNan ? counts.nan : nonFiniteCount(counts));
  const leftOut = first.reduce(
    (total, it) => total + nonFiniteCount(it.statistics) - countIn(it.statistics),
    0,
  );
  const beside = leftOut > 0 ? `, beside ${formatCount(leftOut)} Inf` : '';
  if (first.length === 1) {
    const count = `${formatCount(countIn(statistics))} of its ${plural(countOf(tensor.shape), 'value')}${beside}`;
    const isAlone = isAll && tensors.length > 1 && !hasSpoiledMetric(story, index);
    return say`in ${tensorLink(tensor, place)}${isAlone ? ' alone' : ''} (${count}).`;
  }
  const listed = plural(tensors.length, 'tensor');
  const count =
    first.length === tensors.length
      ? `all ${listed}`
      : `${isAll ? '' : 'at least '}${formatCount(first.length)} of ${listed}`;
  const together = index > 0 ? ' at once' : '';
  const shares = first
    .map((it) => ({ tensor: it.tensor, share: countIn(it.statistics) / countOf(it.tensor.shape) }))
    .sort((a, b) => b.share - a.share);
  if (first.length > 3 && shares.every(({ share }) => share === 1))
    return say`in every value of ${count}${together}.`;
  const ranked = listOf(
    shares,
    (it) => say`${tensorLink(it.tensor, place)} (${formatShare(it.share)})`,
  );
  return say`in ${count}${together}: ${ranked}.${beside && ` They also hold ${formatCount(leftOut)} Inf.`}`;
}

/** What the first checkpoint does not show: the weights that follow, or the NaN after an Inf. */
function sequelSentence(
  { run }: RunHistory,
  spoiled: readonly Spoiled[],
  first: readonly Spoiled[],
): Sentence {
  const isOptimizer = first.every(({ tensor }) => tensor.role === 'optimizer');
  if (isOptimizer || first.every(({ tensor }) => tensor.role === 'state')) {
    const what = isOptimizer ? 'optimizer state' : 'no part of the model';
    const weight = spoiled.find(({ tensor }) => tensor.role === 'weight');
    return weight
      ? say` That is ${what}; the weights follow${atPlace(run, weight.index)}.`
      : say` That is ${what}; none has been found in the weights.`;
  }
  if (wordFor(first) !== 'Inf') return [];
  const index = run.checkpoints.findIndex((_, at) =>
    spoiled.some(({ history }) => history.statistics[at]?.nan),
  );
  return index < 0 ? [] : say` NaN follows${atPlace(run, index)}.`;
}

/** Only a checkpoint that was read whole, and holds values, can be called finite. */
function lastFiniteBefore(story: RunHistory, index: number): number {
  return story.tallies.findLastIndex(({ read }, at) => at < index && read > 0 && story.isRead(at));
}

function adviceSentence(
  story: RunHistory,
  first: readonly Spoiled[],
  leap: Leap | undefined,
): Sentence {
  const { run } = story;
  const { index } = first[0]!;
  const finite = lastFiniteBefore(story, index);
  // A bisection reads only the tensors under suspicion.
  if (finite < index - 1 && first.every(({ history }) => history.statistics[index - 1]))
    return say`The last finite checkpoint is probably ${placeLink(run, index - 1)}, though not all of it was read.`;
  if (index === 0 && run.checkpoints[0]!.step === null) {
    const other = story.tallies.findLastIndex(
      ({ read, nonFinite }, at) => read > 0 && nonFinite === 0 && story.isRead(at),
    );
    return other < 0
      ? say`No checkpoint here is known to be finite.`
      : say`The last finite checkpoint is ${placeLink(run, other)}.`;
  }
  if (finite < 0)
    return index === 0
      ? say`It is there from the first checkpoint, so open an earlier one.`
      : say`No earlier checkpoint is known to be finite.`;
  const known = finite === index - 1 ? 'finite checkpoint' : 'checkpoint known to be finite';
  const calm =
    leap && leap.index - 1 < finite
      ? say`, and the last before the jump is ${placeLink(run, leap.index - 1)}`
      : '';
  const safe = leap && calm ? leap.index - 1 : finite;
  return say`The last ${known} is ${placeLink(run, finite)}${calm}.${resumeFrom(run, safe)}`;
}

function marksOf(story: RunHistory, spoiled: readonly Spoiled[]): Marking[] {
  const finite = lastFiniteBefore(story, spoiled[0]!.index);
  return story.run.checkpoints.flatMap(({ id }, at): Marking[] => {
    if (at === finite) return [[id, { text: 'last finite', tone: 'plain' }]];
    if (story.tallies[at]!.nonFinite === 0) return [];
    if (spoiled.some(({ history }) => history.statistics[at]?.nan))
      return [[id, { text: 'NaN', tone: 'nan' }]];
    const hasInf = spoiled.some(
      ({ history: { statistics }, index }) =>
        index <= at && statistics[at] && nonFiniteCount(statistics[at]) > 0,
    );
    return hasInf ? [[id, { text: 'Inf', tone: 'error' }]] : [];
  });
}

/** `leap` is the one of `leaps` that led up to it, where there was one. */
export function tellOutbreak(
  story: RunHistory,
  spoiled: readonly Spoiled[],
  leap: Leap | undefined,
  leaps: readonly Leap[],
): Telling {
  if (!spoiled[0]) return {};
  const { run } = story;
  const { index, tensor } = spoiled[0];
  const first = spoiled.filter((it) => it.index === index);
  const isSeries = run.checkpoints.length > 1;
  const evidence: Target = {
    checkpoint: run.checkpoints[index]!.id,
    tensor: tensor.name,
    tab: run.checkpoints.length > 2 && index > 0 ? 'changes' : 'tensor',
  };
  const isFirst = isSeries && story.tallies.every((_, at) => at >= index || story.isRead(at));
  const headline = say`${wordFor(first)} ${isFirst ? 'first appears' : 'is found'}${atPlace(run, index, evidence)}`;
  const lines = [
    say`${strong(headline)}${isSeries ? ',' : ''} ${whoSentence(story, first)}${sequelSentence(story, spoiled, first)}`,
  ];
  if (leap)
    lines.push(
      say`${leapSentence(story, leap)}${neighbourSentence(story, leaps, leap, spoiled[0])}`,
    );
  const order =
    run.checkpoints[index]!.step === null
      ? ' Checkpoints without a step stand in the order of their names, which may not be that of training.'
      : '';
  if (isSeries) lines.push(say`${adviceSentence(story, first, leap)}${order}`);
  const title = `${wordFor(spoiled)} in ${plural(spoiled.length, 'tensor')}${isSeries ? `, first${plainText(atPlace(run, index))}` : ''}`;
  return {
    groups: groupOf(
      title,
      spoiled.map(({ finding }) => finding),
    ),
    verdict: { severity: 'error', lines, target: leap ? leapTarget(story, leap) : evidence },
    marks: marksOf(story, spoiled),
    onset: index,
  };
}
