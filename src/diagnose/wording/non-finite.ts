// The story of a NaN: where it appears, and in what.
import { timesUsual } from '../../compare/jumps';
import { overflowText } from '../../compare/overflow';
import { classOf } from '../../model/classes';
import { plainText, type Sentence } from '../../model/finding';
import { nodeLabel } from '../../model/graph';
import { nonFiniteCount, type Statistics } from '../../model/measurements';
import { countOf, shownName } from '../../model/tensor';
import {
  describeNonFinite,
  formatCount,
  formatRatio,
  formatShare,
  plural,
} from '../../model/wording';
import type { Subject } from '../detector';
import type { NonFinite, Spoiled } from '../detectors/non-finite';
import { membersOf } from '../signals/intervals';
import { atPlace, changeAt, listOf, say, strong, tensorLink, valuesAt } from './sentences';
import type { Item, Wording, Words } from './words';

const EXCUSES = {
  mask: 'as masks do',
  bound: 'as a bound or a best score does before it is set',
  constant: 'and is a constant buffer',
};

/** At the first checkpoint where the tensor holds NaN or Inf, excused or not. */
function itemOf({ run }: Subject, { member, index, excuse }: Spoiled): Item {
  const first = member.firstNonFinite;
  const tensor = member.track.tensors[first]!;
  const holds = (at: number): string =>
    describeNonFinite(member.statistics[at]!) + plainText(atPlace(run, at));
  const count = countOf(tensor.shape);
  let remark = `${formatShare(nonFiniteCount(member.statistics[first]!) / count)} of its ${plural(count, 'value')}`;
  if (typeof excuse === 'string') remark = EXCUSES[excuse];
  if (typeof excuse === 'number')
    remark = `which stops at ${nodeLabel(run.checkpoints[first]!.graph!, excuse)}`;
  const later = index > first ? `, and then ${holds(index)}` : '';
  return {
    index: first,
    tensor: tensor.name,
    evidence: 'values',
    message: `${shownName(tensor)} holds ${holds(first)}, ${remark}${later}.`,
  };
}

function wordFor(spoiled: readonly Spoiled[]): string {
  const withNan = spoiled.filter(({ statistics }) => statistics.nan > 0).length;
  if (withNan === 0) return 'Inf';
  return withNan === spoiled.length ? 'NaN' : 'NaN or Inf';
}

/** Which tensors went first, and how badly. */
function whoSentence(subject: Subject, first: readonly Spoiled[]): Sentence {
  const { run, history } = subject;
  const { index, tensor, statistics } = first[0]!;
  const { tensors } = run.checkpoints[index]!;
  const isAll = history.isRead(index);
  const place = valuesAt(run, index);
  // The figures count what the headline names.
  const isNan = wordFor(first) === 'NaN';
  const countIn = (counts: Statistics): number => (isNan ? counts.nan : nonFiniteCount(counts));
  const leftOut = first.reduce(
    (total, it) => total + nonFiniteCount(it.statistics) - countIn(it.statistics),
    0,
  );
  if (first.length === 1) {
    const beside = leftOut > 0 ? `, beside ${formatCount(leftOut)} Inf` : '';
    const hasMetric = membersOf(subject).some(
      (it) => it.statistics[index]?.nan && classOf(it.tensor).kind === 'metric',
    );
    const alone = isAll && tensors.length > 1 && !hasMetric ? ' alone' : '';
    return say`in ${tensorLink(tensor, place)}${alone} (${formatCount(countIn(statistics))} of its ${plural(countOf(tensor.shape), 'value')}${beside}).`;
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
  return say`in ${count}${together}: ${ranked}.${leftOut > 0 ? ` They also hold ${formatCount(leftOut)} Inf.` : ''}`;
}

/** What the first checkpoint does not show: the weights that follow, or the NaN after an Inf. */
function sequelSentence(
  { run }: Subject,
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
    spoiled.some(({ member }) => member.statistics[at]?.nan),
  );
  return index < 0 ? [] : say` NaN follows${atPlace(run, index)}.`;
}

function marksOf({ run, history }: Subject, spoiled: readonly Spoiled[]): Words['marks'] {
  return run.checkpoints.flatMap((_, at) => {
    if (at === spoiled[0]!.index - 1 && history.isRead(at))
      return [[at, { text: 'last finite', tone: 'plain' }]] as Words['marks'] & object;
    if (history.totals[at]!.nonFinite === 0) return [];
    const held = spoiled.flatMap(
      ({ member, index }) => (index <= at && member.statistics[at]) || [],
    );
    if (held.some(({ nan }) => nan > 0)) return [[at, { text: 'NaN', tone: 'nan' }]];
    return held.some((it) => nonFiniteCount(it) > 0) ? [[at, { text: 'Inf', tone: 'error' }]] : [];
  });
}

function jumpSentence({ run }: Subject, jump: NonFinite['lastJump']): Sentence {
  if (!jump) return [];
  const link = tensorLink(jump.tensor, changeAt(run, jump.index));
  return say` In that layer, ${link} moved ${formatRatio(timesUsual(jump))} times as far as usual${atPlace(run, jump.index)}.`;
}

function castSentence({ study }: Subject, first: readonly Spoiled[]): Sentence {
  for (const { member, index, tensor } of first) {
    const before = member.track.tensors[index - 1];
    const overflow = before && overflowText(before, tensor, study.measurements);
    if (overflow) return say` In ${first.length > 1 ? shownName(tensor) : 'it'}, ${overflow}.`;
  }
  return [];
}

function outbreak(subject: Subject, { spoiled, lastJump }: NonFinite): Words {
  const { run, history } = subject;
  const { index, tensor } = spoiled[0]!;
  const first = spoiled.filter((it) => it.index === index);
  const isSeries = run.checkpoints.length > 1;
  const target = (run.checkpoints.length > 2 && index > 0 ? changeAt : valuesAt)(
    run,
    index,
    tensor,
  );
  const isFirst = isSeries && run.checkpoints.every((_, at) => at >= index || history.isRead(at));
  const headline = say`${wordFor(first)} ${isFirst ? 'first appears' : 'is found'}${atPlace(run, index, target)}`;
  return {
    title: `${wordFor(spoiled)} in ${plural(spoiled.length, 'tensor')}${isSeries ? `, first${plainText(atPlace(run, index))}` : ''}`,
    lines: [
      say`${strong(headline)}${isSeries ? ',' : ''} ${whoSentence(subject, first)}${castSentence(subject, first)}${sequelSentence(subject, spoiled, first)}${jumpSentence(subject, lastJump)}`,
    ],
    target,
    marks: marksOf(subject, spoiled),
  };
}

function inMetrics({ run, history }: Subject, { spoiled }: NonFinite): Words {
  const { index, tensor } = spoiled[0]!;
  const isAllRead = run.checkpoints.every((_, at) => history.isRead(at));
  const links = listOf(spoiled, (it) => tensorLink(it.tensor, valuesAt(run, it.index)));
  const [noun, verb] = spoiled.length > 1 ? ['metrics', 'are'] : ['metric', 'is'];
  const since = run.checkpoints.length > 1 ? say`, first${atPlace(run, index)}` : '';
  return {
    title: `NaN or Inf in ${plural(spoiled.length, 'stored metric')}`,
    lines: [
      say`${strong(`The weights ${isAllRead ? '' : 'that were read '}are finite.`)} Only the stored ${noun} ${links} ${verb} not${since}.`,
    ],
    target: valuesAt(run, index, tensor),
  };
}

export const nonFinite: Wording<'non-finite'> = (fact, subject) => {
  const { among, spoiled } = fact;
  const items = spoiled.map((it) => itemOf(subject, it));
  if (among !== 'excused')
    return { ...(among === 'tensors' ? outbreak : inMetrics)(subject, fact), items };
  const word = wordFor(spoiled) === 'Inf' ? 'Inf' : 'NaN or Inf';
  return {
    title: `${plural(spoiled.length, 'tensor holds', 'tensors hold')} harmless ${word}`,
    lines: [],
    items,
  };
};
