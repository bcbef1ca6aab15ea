// Which checkpoints a run that keeps only its newest will delete at its next save.
import type { Run } from '../../model/checkpoint';
import { fieldAt } from '../../model/detail';
import { trainersBestStep } from '../../model/trainer';

/** By their places in the run. */
export function nextToGo(run: Run): number[] {
  const { checkpoints } = run;
  const left = [...checkpoints.keys()].filter(
    (index) => !checkpoints[index]!.gone && checkpoints[index]!.step !== null,
  );
  const newest = checkpoints[left.at(-1) ?? -1]?.details;
  const state = newest?.get('trainer_state.json');
  const lastStep = fieldAt(state, 'max_steps');
  if (typeof lastStep === 'number' && Number(fieldAt(state, 'global_step')) >= lastStep) return [];

  // A Trainer spares its best checkpoint.
  const best = trainersBestStep(run);
  const exposed = left.filter((index) => checkpoints[index]!.step !== best);
  const limit = fieldAt(newest, 'training_args', 'save_total_limit');
  if (typeof limit === 'number' && limit > 0)
    return exposed.slice(0, Math.max(0, left.length + 1 - limit));
  // What is older than a deleted one was spared on purpose.
  const lastGone = checkpoints.findLastIndex(({ gone }) => gone);
  return lastGone < 0 ? [] : exposed.filter((index) => index > lastGone).slice(0, 1);
}
