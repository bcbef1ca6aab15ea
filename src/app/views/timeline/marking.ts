// The marked step: a finding's link sets it, and so do a click on a curve and the keys.
import { bisectCenter } from 'd3';
import type { KeyboardEvent } from 'react';
import { clamp } from '../../../model/clamp';
import type { Series } from '../../../model/series';
import { writeTexts } from '../../state/params';
import { MARKED_SERIES, MARKED_STEP } from '../../state/selection';

export function markStep(series: Series | null, step?: number): void {
  writeTexts({
    [MARKED_SERIES.name]: series && series.name,
    [MARKED_STEP.name]: series && String(step),
  });
}

/** Moves the mark from point to point of a curve. Returns whether the key was one of its own. */
export function markByKey(event: KeyboardEvent, series: Series, from: number): boolean {
  const { steps } = series;
  const [at, page] = [bisectCenter(steps, from), Math.ceil(steps.length / 20)];
  const to = {
    ArrowLeft: at - 1,
    ArrowRight: at + 1,
    PageDown: at - page,
    PageUp: at + page,
    Home: 0,
    End: steps.length,
  }[event.key];
  if (event.key === 'Escape') markStep(null);
  if (to === undefined) return false;
  event.preventDefault();
  markStep(series, steps[clamp(to, 0, steps.length - 1)]);
  return true;
}
