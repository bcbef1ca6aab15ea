// Sentences as text with links.
import { isAtStep, placeName } from '../../compare/places';
import type { Run } from '../../model/checkpoint';
import type { Phrase, Sentence, Target } from '../../model/finding';
import { shownName, type Tensor } from '../../model/tensor';
import { formatCount } from '../../model/wording';

type Part = string | Phrase | Sentence;

const phrasesOf = (part: Part = ''): Sentence =>
  typeof part === 'string' ? [{ text: part }] : [part].flat();

/** A template of text and links. */
export const say = (texts: TemplateStringsArray, ...parts: Part[]): Sentence =>
  texts
    .flatMap((text, at) => [{ text }, ...phrasesOf(parts[at])])
    .filter(({ text }) => text !== '');

export const strong = (part: Part): Sentence =>
  phrasesOf(part).map((phrase) => ({ ...phrase, strong: true }));

const NAMED_IN_A_LIST = 3;

/** `a, b, c and 4 more`. */
export function listOf<Item>(items: readonly Item[], word: (item: Item) => Part): Sentence {
  const parts = items.slice(0, NAMED_IN_A_LIST).map(word);
  if (items.length > parts.length) parts.push(`${formatCount(items.length - parts.length)} more`);
  return parts.flatMap(
    (part, at) => say`${at === 0 ? '' : at === parts.length - 1 ? ' and ' : ', '}${part}`,
  );
}

export const tensorLink = (tensor: Tensor, target: Target): Phrase => ({
  text: shownName(tensor),
  target: { ...target, tensor: tensor.name },
});

export const valuesAt = (run: Run, index: number, tensor?: Tensor): Target => ({
  checkpoint: run.checkpoints[index]!.id,
  tensor: tensor?.name,
  evidence: 'values',
});

export const changeAt = (run: Run, index: number, tensor?: Tensor): Target => ({
  ...valuesAt(run, index, tensor),
  evidence: 'change',
});

export function placeLink(run: Run, index: number, target: Target = {}): Phrase {
  const checkpoint = run.checkpoints[index]!;
  return { text: placeName(run, checkpoint), target: { ...target, checkpoint: checkpoint.id } };
}

/** ` at step 900` or ` in best.pt`; nothing where the run has only that checkpoint. */
export function atPlace(run: Run, index: number, target?: Target): Sentence {
  if (run.checkpoints.length === 1) return [];
  return say` ${isAtStep(run, run.checkpoints[index]!) ? 'at' : 'in'} ${placeLink(run, index, target)}`;
}
