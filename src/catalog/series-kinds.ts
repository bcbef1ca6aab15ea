// What a curve measures, by the words of its name.
import { layerCurveOf, type Series, type SeriesKind } from '../model/series';

const among = (words: string): ((word: string) => boolean) => {
  const set = new Set(words.split(' '));
  return (word) => set.has(word);
};

const isEvaluation = among('val valid validation eval evaluation test dev heldout');
/** Words that say when or how a figure was logged, and not what it is. */
const isFiller = among(
  'train training trainer tr step steps batch iter epoch total global overall mean avg average running smooth smoothed ' +
    'metrics stats charts scalars value vs iterations lm ce cross entropy optim optimizer actor',
);
const isLoss = among('loss losses nll xent cost');
/** With one of these it is a figure about the loss. */
const isAboutLoss = among(
  'scale weight weights coef coeff lambda best min max std var time ratio count tokens samples spike spikes diff delta norm',
);
const isNormWord = among(
  'grad grads gradient gradients norm gnorm gradnorm l pre before clip unclipped raw',
);

const wordsOf = (name: string): string[] =>
  name
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .match(/[a-z]+/g) ?? [];

export function kindNamed(name: string): SeriesKind {
  if (layerCurveOf(name)) return 'other';
  const words = wordsOf(name);
  const text = ` ${words.join(' ')} `;
  if (/ (loss|grad|amp|scaler) scale | (scaler|lossscale) /.test(text)) return 'loss-scale';
  if (/ (lr|learning ?rate) /.test(text) && !/momentum|decay| loss /.test(text))
    return 'learning-rate';
  if (/ grad\w* .*norm | norm grad| g(rad)?norm /.test(text))
    return words.every((word) => isNormWord(word) || isFiller(word)) ? 'gradient-norm' : 'other';
  if (!words.some(isLoss) || words.some(isAboutLoss)) return 'other';
  return words.some(isEvaluation) ? 'eval-loss' : 'loss';
}

/** `train/loss`, and not `aux_loss` or `loss_critic`. */
const isWholeLoss = ({ name }: Pick<Series, 'name'>): boolean =>
  wordsOf(name).every((word) => isLoss(word) || isFiller(word) || isEvaluation(word));

/** Beside the loss itself, its terms may rise or fall as they like. */
export function withKinds(curves: readonly Omit<Series, 'kind'>[]): Series[] {
  const names = new Set(curves.map(({ name }) => name));
  const named = curves.map((curve): Series => {
    // A Trainer ends with the mean loss of all its steps, beside its runtime.
    const isSummary =
      curve.name.endsWith('train_loss') && names.has(curve.name.replace(/loss$/, 'runtime'));
    return { ...curve, kind: isSummary ? 'other' : kindNamed(curve.name) };
  });
  const whole = new Set(named.filter(isWholeLoss).map(({ kind }) => kind));
  const isTerm = (one: Series): boolean =>
    ['loss', 'eval-loss'].includes(one.kind) && whole.has(one.kind) && !isWholeLoss(one);
  return named.map((one) => (isTerm(one) ? { ...one, kind: 'other' } : one));
}
