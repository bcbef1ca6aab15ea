import { stemOf } from '../../formats/paths';
import type { Run } from '../../model/checkpoint';
import { naturalOrder } from '../../model/wording';
import { contentsOf, type OpenedFile } from '../opened';

/** The flight recorder's files lie in a run's folder, and are no checkpoints of that run. */
export const isRecordedStep = (file: OpenedFile): boolean =>
  contentsOf(file)?.checkpoints[0]?.incident !== undefined;

/** Each is a run of its own, named by enough of its path that no checkpoint has that id. */
export function recordedRuns(runs: readonly Run[]): Run[] {
  const pathOf = ({ checkpoints }: Run): string => checkpoints[0]!.files[0]!;
  const stems = runs.map((run) => stemOf(pathOf(run)));
  const areDistinct = new Set(stems).size === stems.length;
  return runs
    .map((run, at) => {
      const id = `recorded/${areDistinct ? stems[at] : pathOf(run)}`;
      return { name: id, checkpoints: [{ ...run.checkpoints[0]!, id, label: stems[at]! }] };
    })
    .sort((a, b) => naturalOrder(a.name, b.name));
}
