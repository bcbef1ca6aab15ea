import { least } from 'd3';
import type { Checkpoint, Run } from '../../../model/checkpoint';
import { isDetailMap } from '../../../model/detail';
import type { Series } from '../../../model/series';
import { pointAt } from './trace';

export interface Best {
  readonly checkpoint: Checkpoint;
  readonly reason: string;
}

/** Undefined where no Trainer says; null where the checkpoint that it names is not open. */
function namedByTrainer({ checkpoints }: Run): Checkpoint | null | undefined {
  const state = checkpoints
    .map(({ details }) => details.get('trainer_state.json'))
    .findLast(Boolean);
  const path = isDetailMap(state) ? state.get('best_model_checkpoint') : undefined;
  if (typeof path !== 'string') return undefined;
  const step = Number(/(\d+)\W*$/.exec(path)?.[1]);
  return checkpoints.find((checkpoint) => checkpoint.step === step) ?? null;
}

/** The one that the run calls its best, else that with the lowest evaluation loss, else loss. */
export function bestOf(run: Run, all: readonly Series[]): Best | undefined {
  const named = namedByTrainer(run);
  if (named !== undefined)
    return named ? { checkpoint: named, reason: 'as the Trainer says' } : undefined;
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
