import { changeWith, ofKind, type Change } from '../../compare/change';
import { changesIn, chainsIn, gridOf } from '../../compare/grid';
import { deltaOf } from '../../model/measurements';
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
  const { run, study, history } = subject;
  const { checkpoints } = run;
  const index = checkpoints.length - 1;
  const hasBase = placesOf(subject)[0] === 1;
  if (
    !(index === 1 || hasBase) ||
    checkpoints.some(({ tensors, execution }) => tensors.length === 0 || execution)
  )
    return;
  let changes: Change[];
  if (index === 1) {
    changes = history.tracks.map(({ track: { tensors }, deltas }) =>
      changeWith(deltas[1], tensors[0], tensors[1], study.measurements)!,
    );
  } else {
    const grid = gridOf(study.tracks, run, { kind: 'baseline', run, index: 0 });
    const interval = grid.intervals.at(-1)!;
    yield* chainsIn(grid.tracks, interval).flatMap(([a, b]) =>
      deltaOf(study.measurements, a!, b!) ? [] : wanted(a!, b!),
    );
    changes = changesIn(grid, interval, study.measurements);
  }
  // A fine-tune's optimizer is no part of what it changed.
  if (hasBase)
    changes = changes.filter(({ kind, after }) => kind !== 'added' || after!.role === 'weight');
  const isUnmeasured =
    ofKind(changes, 'changed', 'same').length === 0 &&
    ofKind(changes, 'pending', 'unknown').length > 0;
  if (!isUnmeasured) yield { kind: 'changed', from: 0, index, changes };
};
