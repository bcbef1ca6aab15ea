import { timesUsual } from '../../compare/jumps';
import { plainText, type Sentence, type Target } from '../../model/finding';
import { shownName } from '../../model/tensor';
import { formatRatio, formatValue, plural } from '../../model/wording';
import type { Grower } from '../detectors/growth';
import type { Harm } from '../signals/harm';
import { rateSentence } from './loss';
import { atPlace, changeAt, listOf, placeLink, say, strong, tensorLink } from './sentences';
import { markAt, type Wording } from './words';

const HARMS: Readonly<Record<Harm, string>> = {
  unknown: '',
  improved: ' The loss fell after it.',
  none: ' The loss did not suffer.',
  recovered: ' The loss rose, and has recovered.',
  lasting: ' The loss rose with it.',
};

export const jump: Wording<'jump' | 'spike'> = (
  { index, weights, others, harm, rateFactor = 1 },
  { run },
) => {
  const places = run.checkpoints.map((_, at) => plainText(atPlace(run, at)));
  const items = [...weights, ...others].map((it) => ({
    index: it.index,
    tensor: it.tensor.name,
    evidence: 'change' as const,
    message: `${shownName(it.tensor)} moved ${formatRatio(timesUsual(it))} times as far as usual${places[it.index]}: a relative L2 of ${formatValue(it.relL2, 3)} against ${formatValue(it.usual, 3)}.`,
  }));
  const [first, ...rest] = weights;
  if (!first) return { title: 'Jumps that are usually harmless', lines: [], items };
  const target = changeAt(run, index, first.tensor);
  const moved = say`${tensorLink(first.tensor, target)} moved ${formatRatio(timesUsual(first))} times as far as usual${atPlace(run, index, target)}`;
  const along = listOf(
    rest,
    (it) => say`${tensorLink(it.tensor, target)} (${formatRatio(timesUsual(it))}×)`,
  );
  const rate =
    rateFactor >= 2 && rateFactor < Infinity
      ? ` The learning rate was ${formatRatio(rateFactor)} times what it had been.`
      : '';
  const more =
    others.length > 0
      ? `, with ${plural(others.length, 'other jump')} (optimizer state, buffers, slight moves or echoes)`
      : '';
  return {
    title: `${plural(weights.length, 'weight jumps', 'weights jump')}${places[index]}${more}`,
    lines: [
      say`${strong(moved)}${rest.length > 0 ? say`, together with ${along}` : ''}.${rate}${HARMS[harm]}`,
    ],
    target,
    items,
    marks: markAt(index, 'jump'),
  };
};

const gaugeOf = ({ tensor, key }: Grower, target: Target): Sentence =>
  key
    ? say`the bound that ${tensorLink(tensor, target)} and ${tensorLink(key, target)} put on the attention logits`
    : say`the norm of ${tensorLink(tensor, target)}`;

export const growth: Wording<'growth'> = ({ index, since, until, growers, rate }, { run }) => {
  const target = changeAt(run, until, growers[0]!.tensor);
  const span = say`between ${placeLink(run, since)} and ${placeLink(run, until, target)}`;
  const told = (it: Grower): Sentence =>
    say`${gaugeOf(it, target)} went from ${formatValue(it.from, 3)} to ${formatValue(it.to, 3)} ${span}`;
  const others =
    growers.length > 1
      ? `, and ${plural(growers.length - 1, 'other grows', 'others grow')} with it`
      : '';
  const remedy =
    'That often comes before a blow-up: lower the learning rate, or add weight decay or a norm on Q and K.';
  return {
    lines: [
      say`${strong('Weights grow faster and faster')}: ${told(growers[0]!)}${others}.${rate ? ' ' : ''}${rateSentence(rate)}`,
    ],
    remedy,
    target,
    items: growers.map((it) => ({
      tensor: it.tensor.name,
      evidence: 'change',
      message: `Faster and faster, ${plainText(told(it))}. ${remedy}`,
    })),
    marks: markAt(index, 'growing'),
  };
};
