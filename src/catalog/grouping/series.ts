// Several series in one folder, told apart by the patterns of their names.
import { greatest } from 'd3';
import { groupBy } from '../../formats/paths';
import { NUMBERS, stepNamed } from './names';
import { ownNameOf, type Placed } from './unit';

/** Its name without its epoch and its step: `netG_epoch_*`. Empty where it holds neither. */
function patternOf(one: Placed): string {
  const name = ownNameOf(one);
  const withoutEpoch = name.replace(/(epoch\D?)\d+/i, '$1*');
  const parts = withoutEpoch.split(NUMBERS);
  const isStepNamed = withoutEpoch === name || stepNamed(name) !== undefined;
  const at = parts.findLastIndex(
    (part, place) => isStepNamed && place % 2 === 1 && Number(part) === one.checkpoint.step,
  );
  const pattern = at < 0 ? withoutEpoch : parts.with(at, '*').join('');
  return pattern === name ? '' : pattern;
}

/** How many of a pattern's words a name has. */
function likeness(pattern: string, name: string): number {
  const words = new Set(name.split(/[-_. ]/));
  return pattern.split(/[-_. ]/).filter((word) => words.has(word)).length;
}

/**
 * Parts series that were saved side by side, at the same steps, such as a generator's and a
 * discriminator's. Each comes with its pattern; a lone series has none.
 */
export function seriesAmong(placed: Placed[]): [pattern: string, members: Placed[]][] {
  const byPattern = groupBy(placed, (one) => (one.record ? '' : patternOf(one)));
  const stepsOf = (members: Placed[]): Set<unknown> =>
    new Set(members.map(({ checkpoint }) => checkpoint.step));
  const series = [...byPattern].filter(([pattern, own]) => pattern && stepsOf(own).size > 1);
  const steps = stepsOf(series.flatMap(([, own]) => own));
  // A crash may have come between the saves of one step.
  const areParallel = series.every(([, own]) => stepsOf(own).size >= Math.max(2, steps.size - 1));
  const shared = series.reduce((sum, [, own]) => sum + stepsOf(own).size, 0) - steps.size;
  if (series.length < 2 || !areParallel || shared < 2) return [['', placed]];
  const taken = new Set(series.flatMap(([, own]) => own));
  for (const stray of placed.filter((one) => !taken.has(one)))
    greatest(series, ([pattern]) => likeness(pattern, ownNameOf(stray)))![1].push(stray);
  return series;
}
