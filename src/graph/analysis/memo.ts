import type { Checkpoint } from '../../model/checkpoint';
import type { Measurements } from '../../model/measurements';
import { memoised } from '../../model/memo';

type Analysis<Result> = (checkpoint: Checkpoint, measurements: Measurements) => Result;

const idsOf = memoised(({ tensors }: Checkpoint) => new Set(tensors.map(({ id }) => id)));

function isTouched(checkpoint: Checkpoint, before: Measurements, now: Measurements): boolean {
  if (before === now || !checkpoint.graph) return false;
  const changes = before.statistics === now.statistics && now.changesSince(before.revision);
  return !changes || changes.some(({ key }) => idsOf(checkpoint).has(key));
}

/** A scan asks several times a second; this answers anew only when more of a checkpoint is measured. */
export function whenMeasured<Result>(analyse: Analysis<Result>): Analysis<Result> {
  const answers = new WeakMap<Checkpoint, { asked: Measurements; result: Result }>();
  return (checkpoint, measurements) => {
    const last = answers.get(checkpoint);
    const isValid = last && !isTouched(checkpoint, last.asked, measurements);
    const result = isValid ? last.result : analyse(checkpoint, measurements);
    answers.set(checkpoint, { asked: measurements, result });
    return result;
  };
}
