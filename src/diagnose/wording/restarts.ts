// What a run loses when it is resumed badly.
import { formatCount, formatValue } from '../../model/wording';
import type { StatePart } from '../detectors/missing-state';
import { atPlace, changeAt, listOf, placeLink, say, strong } from './sentences';
import { markAt, type Wording } from './words';

export const countReset: Wording<'optimizer-reset' | 'schedule-reset'> = (fact, { run }) => {
  const { kind, index, before, path, from, to, expected, isNewStage } = fact;
  const [what, key] =
    kind === 'optimizer-reset' ? ['optimizer', 'step'] : ['scheduler', 'last_epoch'];
  const target = {
    ...changeAt(run, index),
    series: `${path || what}/${key}`,
    step: Number(run.checkpoints[index]!.step),
  };
  const when = before === undefined ? say`before` : say`between ${placeLink(run, before)} and`;
  const headline = say`The ${what} started again ${when} ${placeLink(run, index, target)}`;
  const count =
    from === undefined
      ? `is ${formatCount(to)}`
      : `went from ${formatCount(from)} to ${formatCount(to)}`;
  const due = expected === undefined ? '' : `, where ${formatCount(expected)} was due`;
  const why = isNewStage
    ? 'The optimizer has other parameters from there on, so this looks like a new stage of training.'
    : kind === 'optimizer-reset'
      ? 'Its moments were lost, as when a run is resumed from the weights alone.'
      : 'The learning rate repeats its schedule, as when a run is resumed without the scheduler.';
  return {
    lines: [say`${strong(headline)}: its count of steps ${count}${due}. ${why}`],
    remedy: isNewStage ? undefined : `Load the ${what}'s state when you resume.`,
    target,
    marks: markAt(index, `${what} reset`),
  };
};

const PARTS: Readonly<Record<StatePart, string>> = {
  optimizer: 'the optimizer',
  scheduler: 'the scheduler',
  generator: 'the random generators',
};

export const missingState: Wording<'missing-state'> = ({ index, places, parts }, { run }) => {
  const target = { checkpoint: run.checkpoints[index]!.id };
  const later = places.length > 1 ? ` and ${formatCount(places.length - 1)} more` : '';
  const headline = say`The state of ${listOf(parts, (part) => PARTS[part])} is missing${atPlace(run, index, target)}${later}`;
  return {
    lines: [
      say`${strong(headline)}, though the checkpoints before have it. The save may have been cut off, and a run resumed from it would not go on as it was.`,
    ],
    target,
    marks: places.flatMap((place) => markAt(place, 'lacks state') ?? []),
  };
};

export const weightsReset: Wording<'weights-reset'> = (
  { index, sign, earlier, interval },
  { run },
) => {
  const against = earlier === undefined ? undefined : run.checkpoints[earlier]!.id;
  const target = { ...changeAt(run, index), against };
  const old = earlier === undefined ? '' : placeLink(run, earlier);
  const norms =
    interval &&
    `their norm went from ${formatValue(interval.normBefore, 3)} to ${formatValue(interval.normAfter, 3)}`;
  const evidence = {
    same: say`they are exactly those of ${old}`,
    near: say`by a sample of their values, they are far nearer to ${old} than to the checkpoint before`,
    fresh: say`most have nothing in common with the checkpoint before, as after a fresh initialisation, and ${norms ?? ''}`,
    back: say`they fell back at once towards where training starts, and ${norms ?? ''}`,
  }[sign];
  return {
    lines: [
      say`${strong(say`The weights were reset${atPlace(run, index, target)}`)}: ${evidence}.`,
    ],
    remedy:
      'Check that resuming loads the newest weights: strict=False hides names that do not match.',
    target,
    marks: markAt(index, 'weights reset', 'error'),
  };
};

export const copy: Wording<'copy'> = ({ index, earlier }, { run }) => {
  const target = { ...changeAt(run, index), against: run.checkpoints[earlier]!.id };
  const { label } = run.checkpoints[index]!;
  return {
    lines: [
      say`${strong(say`${{ text: label, target }} holds the weights of ${placeLink(run, earlier)}`)}.`,
    ],
    target,
    marks: markAt(index, `= ${run.checkpoints[earlier]!.label}`, 'plain'),
  };
};
