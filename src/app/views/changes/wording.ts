import type { Interval, Reference } from '../../../compare/grid';
import { hasSteps, placeName, runTitle } from '../../../compare/places';
import type { Run } from '../../../model/checkpoint';
import { formatCount } from '../../../model/wording';

/** `step 1,700 → 1,800`. */
export function intervalName(run: Run, reference: Reference, { from, to }: Interval): string {
  const other = reference.kind === 'previous' ? run : reference.run;
  if (reference.kind === 'run')
    return `${runTitle(other)} → ${runTitle(run)}, ${placeName(run, to)}`;
  if (other !== run) return `${runTitle(other)}, ${placeName(other, from)} → ${placeName(run, to)}`;
  return `${placeName(run, from)} → ${columnName(run, to)}`;
}

/** Its step, or its label where that does not tell it from the others. */
export function columnName(run: Run, checkpoint: Interval['to']): string {
  const { step, label } = checkpoint;
  const isOwnStep = step !== null && hasSteps(run) && !placeName(run, checkpoint).endsWith(')');
  return isOwnStep ? formatCount(step) : label;
}

/** One text where the two agree, or one is missing. */
export const arrow = (before: string | undefined, after: string | undefined): string =>
  before && after && before !== after ? `${before} → ${after}` : (after ?? before ?? '');
