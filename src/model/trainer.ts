import type { Run } from './checkpoint';
import { textAt } from './detail';

/** The step of the checkpoint that a Hugging Face Trainer last called its best, if it names one. */
export function trainersBestStep({ checkpoints }: Run): number | undefined {
  const state = checkpoints.findLast(({ details }) => details.has('trainer_state.json'))?.details;
  const path = textAt(state, 'trainer_state.json', 'best_model_checkpoint');
  return path ? Number(/(\d+)\W*$/.exec(path)?.[1]) : undefined;
}
