import { least } from 'd3';
import type { Checkpoint, Run } from '../../../model/checkpoint';
import type { Series } from '../../../model/series';
import { trainersBestStep } from '../../../model/trainer';
import { pointAt } from './trace';

export interface Best {
  readonly checkpoint: Checkpoint;
  readonly reason: string;
}

/** The one that the run calls its best, else that with the lowest evaluation loss, else loss. */
export function bestOf(run: Run, all: readonly Series[]): Best | undefined {
  const named = trainersBestStep(run);
  if (named !== undefined) {
    const checkpoint = run.checkpoints.find(({ step }) => step === named);
    return checkpoint && { checkpoint, reason: 'as the Trainer says' };
  }
  const evaluation = all.find(({ kind }) => kind === 'eval-loss');
  function evaluated({ step, stepUnit = 'step' }: Checkpoint): number | undefined {
    if (step === null || evaluation?.unit !== stepUnit) return undefined;
    const at = pointAt(evaluation, Number(step));
    // Lightning logs under the step before the one that it saves.
    const isOwn = at !== undefined && Math.abs(evaluation.steps[at]! - Number(step)) <= 1;
    return isOwn ? evaluation.values[at] : undefined;
  }
  const measures = [
    [`by the lowest ${evaluation?.name}`, evaluated],
    // A Trainer logs a NaN loss as 0.
    ['by the lowest loss', ({ loss }: Checkpoint) => loss || undefined],
  ] as const;
  for (const [reason, scoreOf] of measures) {
    const scored = run.checkpoints.filter((it) => Number.isFinite(scoreOf(it)));
    if (new Set(scored.map(scoreOf)).size > 1)
      return { checkpoint: least(scored, scoreOf)!, reason };
  }
  return undefined;
}
