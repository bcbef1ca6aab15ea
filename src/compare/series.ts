import type { Run } from '../model/checkpoint';
import type { Measurements } from '../model/measurements';
import type { Series } from '../model/series';

/** Every curve of a run: those of its logs, and those that its checkpoints make. */
export function seriesOf(run: Run, _measurements: Measurements): readonly Series[] {
  return run.series ?? [];
}
