import { group, pairs } from 'd3';
import { folderOf } from '../formats/paths';
import type { Checkpoint, Run } from '../model/checkpoint';
import { memoised } from '../model/memo';
import { formatCount } from '../model/wording';

const byStep = memoised(({ checkpoints }: Run) =>
  group(
    checkpoints.filter(({ step }) => step !== null),
    ({ step }) => step,
  ),
);

/** Steps that begin anew in each epoch fall. */
const stepsFall = memoised(({ checkpoints }: Run) =>
  pairs(checkpoints).some(([a, b]) => a.step !== null && b.step !== null && b.step < a.step),
);

/** Whether steps order the run. A few, such as `last.pt` and `best.pt`, may repeat one or have none. */
export function hasSteps(run: Run): boolean {
  if (stepsFall(run)) return false;
  const steps = byStep(run).size;
  const extras = run.checkpoints.length - steps;
  return extras === 0 || (steps > 1 && extras <= Math.max(2, steps / 2));
}

export const isAtStep = (run: Run, { step }: Checkpoint): boolean => step !== null && hasSteps(run);

/** A Trainer's `save_model` in the folder above its checkpoints. It has the last step, and may hold the best weights. */
const exportsOf = memoised(({ checkpoints }: Run): ReadonlySet<Checkpoint> => {
  const stated = checkpoints.filter(({ details }) => details.has('trainer_state.json'));
  const homeOf = ({ files }: Checkpoint): string => folderOf(files[0] ?? '');
  const above = new Set(stated.filter(homeOf).map((it) => folderOf(homeOf(it))));
  return new Set(stated.filter((it) => above.has(homeOf(it))));
});

/** The places at which the run reaches a new step; all of them where steps do not order it. */
export const stagesOf = (run: Run): number[] =>
  run.checkpoints.flatMap((checkpoint, at, all) => {
    const { step } = checkpoint;
    const isRepeat = hasSteps(run) && (step === null || step === all[at - 1]?.step);
    return isRepeat || exportsOf(run).has(checkpoint) ? [] : at;
  });

export const stepWord = ({ stepUnit = 'step' }: Checkpoint): string => stepUnit;

/** `step 1,800`; `step 1,800 (last)` beside another of that step; or else the label. */
export function placeName(run: Run, checkpoint: Checkpoint): string {
  const { step, label } = checkpoint;
  if (step === null || !hasSteps(run)) return label;
  const peers = byStep(run).get(step) ?? [];
  const isPlain =
    peers.length < 2 ||
    peers.every((it) => it.label.includes(String(step)) === (it.id === checkpoint.id));
  return `${stepWord(checkpoint)} ${formatCount(step)}${isPlain ? '' : ` (${label})`}`;
}

/** Its name without the folders that every Lightning run has: `lr-high/version_0`. Links hold the whole name. */
export const runTitle = ({ name }: Run): string =>
  name.replace(/(?<=.)\/checkpoints$/, '').replace(/(?<=^|\/)lightning_logs\//, '');

/** Null where the two have no steps, or the same one. */
export function stepsBetween(from: Checkpoint, to: Checkpoint): number | null {
  if (from.step === null || to.step === null) return null;
  const isHuge = typeof from.step === 'bigint' && typeof to.step === 'bigint';
  const steps = isHuge ? BigInt(to.step) - BigInt(from.step) : Number(to.step) - Number(from.step);
  return Math.abs(Number(steps)) || null;
}
