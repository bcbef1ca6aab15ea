// What the selected checkpoint is compared with, for the Changes and Compare views.
import { useEffect, useMemo } from 'react';
import {
  gridOf,
  type Grid,
  type Interval,
  type PairedTrack,
  type Reference,
} from '../../compare/grid';
import { referenceOf } from '../../compare/reference';
import type { Checkpoint } from '../../model/checkpoint';
import { storedPartsOf } from '../../model/derived';
import type { Tensor } from '../../model/tensor';
import type { RenameRule } from '../../model/track';
import { numberParam, textParam, textsParam } from './param-kinds';
import { useParam, type Param } from './params';
import { TENSOR, useSelection } from './selection';
import { backend, useSnapshot } from './session';

/** A checkpoint's id, or `run:` and a run's name. Without it, the previous checkpoint. */
export const AGAINST = textParam('against', null);
export const TOLERANCE = numberParam('tolerance', 0, (tolerance) => tolerance >= 0);

const RENAME_TEXTS = textsParam('rename');

/** In a link, a list of texts: each rule's `from`, then its `to`. */
export const RENAMES: Param<readonly RenameRule[]> = {
  name: RENAME_TEXTS.name,
  fallback: [],
  parse(text) {
    const texts = RENAME_TEXTS.parse(text);
    if (!texts || texts.length % 2 === 1) return undefined;
    return texts.flatMap((from, at) => (at % 2 === 0 ? { from, to: texts[at + 1]! } : []));
  },
  print: (rules) => RENAME_TEXTS.print(rules.flatMap(({ from, to }) => [from, to])),
};

export interface Comparison {
  readonly reference: Reference;
  readonly grid: Grid;
  /** The one that ends at the selected checkpoint; absent where nothing comes before that. */
  readonly interval?: Interval;
  /** The selected tensor's. */
  readonly track?: PairedTrack;
  readonly from?: Checkpoint;
  readonly to: Checkpoint;
  /** The selected tensor in `from` and in `to`. Their shapes may differ. */
  readonly before?: Tensor;
  readonly after?: Tensor;
  readonly tolerance: number;
  readonly renames: readonly RenameRule[];
}

export function useComparison(): Comparison {
  const catalog = useSnapshot((snapshot) => snapshot.catalog);
  const tracks = useSnapshot((snapshot) => snapshot.tracks);
  const { run, checkpoint, index, track: selected, tensor } = useSelection();
  const [name] = useParam(TENSOR);
  const [against] = useParam(AGAINST);
  const [tolerance] = useParam(TOLERANCE);
  const [renames] = useParam(RENAMES);
  const reference = useMemo(() => referenceOf(catalog, run, against), [catalog, run, against]);
  const grid = useMemo(
    () => gridOf(tracks, run, reference, renames),
    [tracks, run, reference, renames],
  );
  const track = useMemo(
    () =>
      grid.tracks.find((paired) => paired.after === selected?.tensors) ??
      grid.tracks.find((paired) => paired.name === name) ??
      // A stand-in is found by what it is made of, such as an adapter's factor.
      (tensor &&
        grid.tracks.find(
          ({ after }) =>
            after[index] && storedPartsOf(after[index]).some(({ id }) => id === tensor.id),
        )),
    [grid, selected, name, tensor, index],
  );
  const interval = grid.intervals.find(({ to }) => to === checkpoint);
  const before = interval && track?.before[interval.fromIndex];
  return {
    reference,
    grid,
    interval,
    track,
    from: interval?.from,
    to: checkpoint,
    before,
    after: track ? track.after[index] : tensor,
    tolerance,
    renames,
  };
}

/** Keeps the session's pairing in step with the link's rules. The shell mounts it once. */
export function useRenameRules(): void {
  const [renames] = useParam(RENAMES);
  useEffect(() => backend.configure({ renames }), [renames]);
}
