// Several series in one folder, told apart by the patterns of their names.
import { extent, greatest, pairs, sort } from 'd3';
import { groupBy } from '../../formats/paths';
import { NUMBERS, stepNamed } from './names';
import { ownNameOf, type Placed } from './unit';

/** Words that say why or when a save was kept, and not of which model. */
const PLAIN_WORD =
  /^(global|steps?|iters?|iterations?|updates?|epochs?|ep|e|it|checkpoints?|ckpt|chkpt|snapshot|model|weights|state|save|saved|tmp|best|top|last|latest|final|backup|keep|milestone|periodic|interrupt(ed)?|emergency|k)$/i;
const SCORE =
  /((val|valid|train|test|eval)_?)?(loss|acc|accuracy|score|metric|val|map|m?iou|psnr|ppl|f1|auc|wer|fid|bleu)[-_=]?-?(\d+\.\d+|nan|inf)/gi;

type Series = [pattern: string, members: Placed[]];

/** Its name without its epoch, its step and its score: `netG_epoch_*`. Empty where it holds no count. */
function patternOf(one: Placed): string {
  const name = ownNameOf(one).replace(SCORE, '');
  const withoutEpoch = name.replace(/(epoch\D?)\d+/i, '$1*');
  const parts = withoutEpoch.split(NUMBERS);
  const isStepNamed = withoutEpoch === name || stepNamed(name) !== undefined;
  const at = parts.findLastIndex(
    (part, place) =>
      isStepNamed && place % 2 === 1 && Number(part.replace('k', 'e3')) === one.checkpoint.step,
  );
  const pattern = at < 0 ? withoutEpoch : parts.with(at, '*').join('');
  return pattern === name ? '' : pattern;
}

/** What a pattern says of its model: `good` in `good_step_*`. */
const marksOf = (pattern: string): string =>
  (pattern.match(/[a-z]+|[\d.]*\d/gi) ?? []).filter((word) => !PLAIN_WORD.test(word)).join(' ');

/** How many of a pattern's words a name has. */
function likeness(pattern: string, name: string): number {
  const words = new Set(name.split(/[-_. ]/));
  return pattern.split(/[-_. ]/).filter((word) => words.has(word)).length;
}

const stepsOf = (members: readonly Placed[]): number[] =>
  members.map(({ checkpoint }) => Number(checkpoint.step));

/** Whether one goes on where the other ended, with a model of the same size. */
function followOneAnother(all: readonly Placed[][]): boolean {
  const sizes = new Set(
    all.map(([first]) => first!.checkpoint.tensors.map(({ shape }) => shape.join()).join(' ')),
  );
  const spans = sort(
    all.map((members) => extent(stepsOf(members)) as [number, number]),
    ([start]) => start,
  );
  return sizes.size === 1 && pairs(spans).every(([[, end], [start]]) => end < start);
}

/**
 * Parts series that were saved side by side, such as a generator's and a discriminator's, however
 * unequal in length. Each comes with its pattern; a lone series has none.
 */
export function seriesAmong(placed: Placed[]): Series[] {
  const patterns = new Map(placed.map((one) => [one, one.record ? '' : patternOf(one)]));
  const byMarks = groupBy(
    placed.filter((one) => patterns.get(one)),
    (one) => marksOf(patterns.get(one)!),
  );
  const long = new Map([...byMarks].filter(([, own]) => new Set(stepsOf(own)).size > 1));
  // Beside `good_step_*`, even one `bad_step_20` is another run's. Beside `step_*` it may be a dump.
  const kept = [...byMarks].filter(
    ([marks]) => long.has(marks) || (long.size > 0 && !long.has('') && /^[a-z ]+$/i.test(marks)),
  );
  const members = kept.map(([, own]) => own);
  const steps = members.flatMap((own) => [...new Set(stepsOf(own))]);
  // Names that differ only in a number, which may be a score or a time, are series only at the same steps.
  const words = new Set(kept.map(([marks]) => marks.replace(/[\d. ]/g, '')));
  const isOne =
    words.size === 1
      ? new Set(steps).size === steps.length
      : long.has('') && followOneAnother(members);
  if (kept.length < 2 || isOne) return [['', placed]];
  const series = members.map((own): Series => [patterns.get(own[0]!)!, own]);
  const taken = new Set(members.flat());
  for (const stray of placed.filter((one) => !taken.has(one)))
    greatest(series, ([pattern]) => likeness(pattern, ownNameOf(stray)))![1].push(stray);
  return series;
}
