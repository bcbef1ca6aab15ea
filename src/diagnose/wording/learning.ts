// Weights that do not learn.
import { plainText, type Sentence, type Target } from '../../model/finding';
import { shownName } from '../../model/tensor';
import { formatCount, formatShare, formatValue, plural } from '../../model/wording';
import type { DeadLayer } from '../detectors/dead-units';
import type { Starved } from '../signals/gradients';
import { rateSentence } from './loss';
import { atPlace, changeAt, listOf, placeLink, say, strong, tensorLink } from './sentences';
import { markAt, type Wording } from './words';

const STANDSTILLS = {
  'zero-rate': ['The learning rate is zero there.', undefined],
  dwindled: ['They had been slowing down, as at the end of a schedule.', undefined],
  'stale-copy': [
    'The optimizer went on counting steps.',
    'Check that the loop saves the model that it trains, and not a copy made earlier.',
  ],
  'not-stepped': ['The optimizer counted no step.', 'Check that optimizer.step() is reached.'],
  unknown: [
    '',
    'Check the learning rate, that optimizer.step() is reached, and that the loop saves the model that it trains.',
  ],
} as const;

export const stalled: Wording<'stalled'> = (fact, { run }) => {
  const { index, until } = fact;
  const marks = markAt(index, 'stalled');
  if ('tensors' in fact) {
    const { tensors, cause } = fact;
    const target = changeAt(run, index, tensors[0]);
    const after = say`after ${placeLink(run, index - 1)}`;
    const what =
      cause === 'stopped' || cause === 'frozen-base'
        ? `${plural(tensors.length, 'weight stands', 'weights stand')} still`
        : 'Running statistics stand still';
    const remedy = {
      'eval-mode': 'The model was probably left in eval mode: call model.train() after validating.',
      'frozen-layers': 'The weights of those layers stopped too, as when layers are frozen.',
      'frozen-base':
        'They are the first layers and the loss did not suffer, as when they are frozen on purpose.',
      stopped:
        'Unless they were frozen on purpose, their gradient or their place in the optimizer was lost.',
    }[cause];
    return {
      lines: [
        say`${strong(say`${what} ${after}`)}, while the rest goes on: ${listOf(tensors, (it) => tensorLink(it, target))}.`,
      ],
      remedy,
      target,
      items: tensors.map((it) => ({
        tensor: it.name,
        evidence: 'change',
        message: `${shownName(it)} used to move, and now stands still. ${remedy}`,
      })),
      marks,
    };
  }
  const target = changeAt(run, index);
  const [why, remedy] =
    fact.cause === 'loss-scale'
      ? [
          `The loss scale has collapsed to ${formatValue(fact.scale, 3)}, so the scaler skips every step.`,
          'A gradient is NaN or Inf in each of them: record one pass to find it, or train in bf16.',
        ]
      : STANDSTILLS[fact.cause];
  const headline = say`The weights stand still from ${placeLink(run, index - 1)} to ${placeLink(run, until, target)}`;
  return { lines: [say`${strong(headline)}.${why && ` ${why}`}`], remedy, target, marks };
};

export const noGradient: Wording<'no-gradient'> = (
  { index, starved, isFromStart, hasMatrix },
  { run },
) => {
  const target = changeAt(run, index, starved[0]!.member.tensor);
  const signOf = ({ sign }: Starved): string =>
    sign === 'decay'
      ? 'it only shrinks by one factor, as weight decay makes it'
      : 'its optimizer moments are zero';
  const since = isFromStart ? [] : say` after ${placeLink(run, index - 1)}`;
  const headline = say`${plural(starved.length, 'weight gets', 'weights get')} no gradient${since}`;
  const remedy = hasMatrix
    ? 'Look for a detach(), a no_grad(), a factor of zero or a dead layer between it and the loss.'
    : undefined;
  return {
    lines: [
      say`${strong(headline)}: ${listOf(starved, ({ member }) => tensorLink(member.tensor, target))}. Of ${starved.length > 1 ? 'the first' : 'it'}, ${signOf(
        starved[0]!,
      )
        .replace(/^it only/, 'every value only')
        .replace(/^its/, 'the')}.`,
    ],
    remedy,
    target,
    items: starved.map((it) => ({
      index: it.index,
      tensor: it.member.tensor.name,
      evidence: 'change',
      message: `${shownName(it.member.tensor)} gets no gradient: ${signOf(it)}.${remedy ? ` ${remedy}` : ''}`,
    })),
  };
};

export const lostUpdates: Wording<'lost-updates'> = (
  { index, dtype, changedShare, rate },
  { run },
) => ({
  lines: [
    say`${strong(`Updates are lost to rounding in ${dtype}`)}: ${changedShare > 0 ? `no more than ${formatShare(changedShare)} of the weights change` : 'no matrix changes'} from one checkpoint to the next${rate ? `, at a learning rate of ${formatValue(rate, 3)}` : ''}.`,
  ],
  remedy:
    'Keep the weights in f32 and compute under autocast, or use an optimizer with stochastic rounding.',
  target: changeAt(run, index),
});

export const deadUnits: Wording<'dead-units'> = (
  { index, extent, layers, isFromStart, rate, unlearnedLoss },
  { run },
) => {
  const target = changeAt(run, index, layers[0]!.tensor);
  const told = ({ tensor, units, dead, of }: DeadLayer, place: Target): Sentence =>
    say`${formatCount(dead)} of the ${formatCount(of)} ${units === 'tokens' ? 'rows' : units} of ${tensorLink(tensor, place)} ${units === 'tokens' ? 'do not learn, as those of unused tokens or classes do not' : 'have stopped learning'}`;
  const remedy =
    layers[0]!.units === 'experts'
      ? 'The router sends them nothing: add or raise a loss that balances its load.'
      : 'No gradient reaches them, as with ReLUs that a large step has switched off: lower the learning rate, or use a leaky activation.';
  const since = isFromStart ? [] : say` since ${placeLink(run, index - 1)}`;
  const others =
    layers.length > 1 ? ` So it is in ${plural(layers.length - 1, 'other layer')}.` : '';
  const unlearned =
    unlearnedLoss === undefined
      ? ''
      : ` The loss was no better before that than it is since, about ${formatValue(unlearnedLoss, 3)}.`;
  return {
    title:
      extent === 'few' ? `Some rows do not learn in ${plural(layers.length, 'weight')}` : undefined,
    lines: [
      say`${strong(told(layers[0]!, target))}${since}.${others}${unlearned}`,
      ...(rate ? [rateSentence(rate)] : []),
    ],
    remedy,
    target,
    items: layers.map((it) => ({
      index: it.index,
      tensor: it.tensor.name,
      evidence: 'change',
      message: `${plainText(told(it, target))}.${extent === 'many' ? ` ${remedy}` : ''}`,
    })),
    marks: isFromStart ? [] : markAt(index, 'dead units'),
  };
};

export const frozen: Wording<'frozen'> = ({ tensors, cause, hasIdleSlots }, { run, study }) => {
  const last = run.checkpoints.length - 1;
  const target = changeAt(run, last, tensors[0]);
  const all = `all ${formatCount(last + 1)} checkpoints`;
  const title = {
    unexplained: `${plural(tensors.length, 'weight is', 'weights are')} frozen`,
    'on-purpose': `${plural(tensors.length, 'weight is', 'weights are')} frozen, as it seems on purpose`,
    constant: plural(tensors.length, 'tensor is constant', 'tensors are constant'),
  }[cause];
  return {
    title,
    lines: [
      say`${strong(title)} through ${all}, while the others move: ${listOf(tensors, (it) => tensorLink(it, target))}.`,
    ],
    remedy: hasIdleSlots
      ? 'The optimizer lists parameters that never got a gradient: check requires_grad, and that no layer was replaced after it was made.'
      : 'Unless that is meant, check requires_grad, and that the optimizer was given them.',
    target,
    // With several runs open, a finding needs a checkpoint to say which it is about.
    items: tensors.map((it) => ({
      index: study.catalog.runs.length > 1 ? last : undefined,
      tensor: it.name,
      evidence: 'change',
      message: `${shownName(it)} is the same in ${all}.`,
    })),
  };
};

export const staleAverage: Wording<'stale-average'> = ({ index, tensor, share }, { run }) => ({
  lines: [
    say`${strong('The moving average has hardly left its start')}: it has moved ${formatShare(share)} as far as the model${atPlace(run, index).length > 0 ? say` by ${placeLink(run, index)}` : ''}.`,
  ],
  remedy: 'Its decay is too slow for a run of this length, so do not evaluate with it yet.',
  target: changeAt(run, index, tensor),
});
