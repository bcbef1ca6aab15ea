import { isAdapter } from '../../compare/adapters/merge';
import { ofKind, type Change } from '../../compare/change';
import { changesIn, chainsIn, gridOf } from '../../compare/grid';
import { wanted, type Detector } from '../detector';
import { placesOf } from '../signals/intervals';

/** What became of a model: between two checkpoints, or from a base to the end of its fine-tuning. */
export interface Changed {
  readonly kind: 'changed';
  readonly from: number;
  readonly index: number;
  readonly changes: readonly Change[];
}

export const changed: Detector<Changed> = function* (subject) {
  const { run, study } = subject;
  const { checkpoints } = run;
  const index = checkpoints.length - 1;
  const hasBase =
    placesOf(subject)[0] === 1 ||
    (index > 0 && !isAdapter(checkpoints[0]!) && checkpoints.slice(1).every(isAdapter));
  if (
    !(index === 1 || hasBase) ||
    checkpoints.some(({ tensors, execution }) => tensors.length === 0 || execution)
  )
    return;
  const { tracks, measurements, settings, complete } = study;
  const grid = gridOf(tracks, run, { kind: 'baseline', run, index: 0 }, settings?.renames);
  const interval = grid.intervals.at(-1)!;
  if (index > 1 && complete)
    yield* chainsIn(grid.tracks, interval, measurements).map((chain) => wanted(...chain));
  let changes = changesIn(grid, interval, measurements);
  // A fine-tune's optimizer is no part of what it changed.
  if (hasBase)
    changes = changes.filter(({ kind, after }) => kind !== 'added' || after!.role === 'weight');
  const isUnmeasured =
    ofKind(changes, 'changed', 'same').length === 0 &&
    ofKind(changes, 'pending', 'unknown').length > 0;
  if (!isUnmeasured) yield { kind: 'changed', from: 0, index, changes };
};
