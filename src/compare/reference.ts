import type { Catalog, Run } from '../model/checkpoint';
import { againstRun, type Reference } from './grid';

/** `against` is a checkpoint's id, or `run:` and a run's name, as a link holds it. */
export function referenceOf({ runs }: Catalog, own: Run, against: string | null): Reference {
  const ownIsNamed = againstRun(own) === against;
  for (const run of runs) {
    // Moving into the run that was the reference turns the comparison round.
    if (run !== own && (ownIsNamed || againstRun(run) === against)) return { kind: 'run', run };
    const index = run.checkpoints.findIndex(({ id }) => id === against);
    if (index >= 0) return { kind: 'baseline', run, index };
  }
  return { kind: 'previous' };
}
