// A summary cannot measure, so it must hold the comparison that its view opens on.
import { chainsIn, gridOf } from '../../compare/grid';
import { referenceOf } from '../../compare/reference';
import { type Chain } from '../../model/measurements';
import type { Study } from '../../model/study';
import { sameShape } from '../../model/tensor';
import type { RenameRule } from '../../model/track';

export interface ViewComparison {
  /** Pairs to measure, beyond the neighbours. */
  readonly pairs: readonly Chain[];
  /** Those of them that end at the selected checkpoint, whose differences are drawn too. */
  readonly shown: readonly Chain[];
}

/** A link holds each rule's `from`, then its `to`, in one JSON list. */
export function renamesIn(view: string): RenameRule[] {
  try {
    const texts: unknown = JSON.parse(new URLSearchParams(view).get('rename') ?? '[]');
    if (!Array.isArray(texts) || !texts.every((text) => typeof text === 'string')) return [];
    return texts.flatMap((to, at) => (at % 2 === 1 ? { from: texts[at - 1]!, to } : []));
  } catch {
    return [];
  }
}

/** `view` is a link's fragment. Once the pairs are measured it may give more, which a reordering could explain. */
export function comparisonIn(
  { catalog, tracks, measurements }: Study,
  view: string,
): ViewComparison {
  const params = new URLSearchParams(view);
  const selected = params.get('checkpoint');
  const intervals = catalog.runs.flatMap((run) => {
    const reference = referenceOf(catalog, run, params.get('against'));
    const grid = gridOf(tracks, run, reference, renamesIn(view));
    return grid.intervals.map((interval) => {
      // Of neighbours, the scan leaves only the resized ones.
      const left = grid.tracks.filter(({ before, after }) => {
        const [a, b] = [before[interval.fromIndex], after[interval.toIndex]];
        return !grid.isScanned || (a && b && !sameShape(a.shape, b.shape));
      });
      const isShown = interval.to.id === (selected ?? run.checkpoints.at(-1)?.id);
      return { pairs: chainsIn(left, interval, measurements), isShown };
    });
  });
  return {
    pairs: intervals.flatMap(({ pairs }) => pairs),
    shown: intervals.flatMap(({ pairs, isShown }) => (isShown ? pairs : [])),
  };
}
