import { reorderingsOf } from '../../compare/relation';
import { chainsIn, gridOf, isStoodIn } from '../../compare/grid';
import { wanted, type Detector } from '../detector';

/** Asks for what the relations of neighbours need beyond the scan. It finds nothing itself. */
export const relations: Detector<never> = function* ({ run, study, history }) {
  const { measurements, tracks, settings, complete } = study;
  if (!complete) return;
  const grid = gridOf(tracks, run, { kind: 'previous' }, settings?.renames);
  for (const interval of grid.isScanned ? [] : grid.intervals) {
    if (isStoodIn(tracks, interval))
      yield* chainsIn(grid.tracks, interval, measurements).map((chain) => wanted(...chain));
  }
  for (const { track, statistics, deltas } of history.tracks) {
    for (const [index, after] of track.tensors.entries()) {
      const [before, delta] = [track.tensors[index - 1], deltas[index]];
      // Reordering moves some value by about the spread of them all, which a step of training seldom does.
      if (!before || !after || (delta && delta.maxAbs! < statistics[index]!.std! / 2)) continue;
      for (const [, tensor] of reorderingsOf(before, after, measurements))
        yield wanted(before, tensor);
    }
  }
};
