import type { Checkpoint } from '../../model/checkpoint';
import type { Measurements } from '../../model/measurements';

type Analysis<Result> = (checkpoint: Checkpoint, measurements: Measurements) => Result;

/** A scan asks several times a second; this answers anew only when more of a checkpoint is measured. */
export function whenMeasured<Result>(analyse: Analysis<Result>): Analysis<Result> {
  const answers = new WeakMap<Checkpoint, { asked: Measurements; known: number; result: Result }>();
  return (checkpoint, measurements) => {
    const last = answers.get(checkpoint);
    if (last?.asked === measurements) return last.result;
    let known = 0;
    for (const { id } of checkpoint.graph ? checkpoint.tensors : [])
      if (measurements.statistics.has(id) || measurements.failures.has(id)) known++;
    const result = last?.known === known ? last.result : analyse(checkpoint, measurements);
    answers.set(checkpoint, { asked: measurements, known, result });
    return result;
  };
}
