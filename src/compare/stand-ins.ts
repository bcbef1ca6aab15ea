// Checkpoints as they are compared: a conversion with its reordering undone, an adapter merged into its base.
import type { Checkpoint, Run } from '../model/checkpoint';
import { isDetailMap } from '../model/detail';
import { memoised } from '../model/memo';
import type { Study } from '../model/study';
import type { RenameRule, Track } from '../model/track';
import { isAdapter, mergedTensors } from './adapters/merge';
import { alignedWith, dialectOf } from './conversion';
import { tracksOf } from './tracks';

/** Trying a base costs a pass over its names. */
const MOST_BASES = 8;

/** The folder that the adapter's settings name comes first, then the others in their order. */
function basesFor(adapter: Checkpoint, models: readonly Checkpoint[]): Checkpoint[] {
  const config = adapter.details.get('adapter_config.json');
  const path = isDetailMap(config) && config.get('base_model_name_or_path');
  const name = typeof path === 'string' ? path.split(/[/\\]/).findLast(Boolean) : undefined;
  const named = models.filter(({ files }) => files[0]?.split('/').at(-2) === name);
  return [...new Set([...named, ...models])].slice(0, MOST_BASES);
}

/** Undefined where the adapter is not of this base. */
export function withAdapter(base: Checkpoint, adapter: Checkpoint): Checkpoint | undefined {
  const tensors = mergedTensors(base, adapter);
  return (
    tensors && { ...adapter, tensors, details: new Map([...base.details, ...adapter.details]) }
  );
}

/** Holds only the checkpoints that are compared otherwise than they are stored. */
export const standInsOf = memoised(
  (tracks: Study['tracks']): ReadonlyMap<Checkpoint, Checkpoint> => {
    const all = [...tracks.keys()].flatMap(({ checkpoints }) => checkpoints);
    const standIns = new Map<Checkpoint, Checkpoint>();
    if (all.length < 2) return standIns;
    const models = all.filter((checkpoint) => !isAdapter(checkpoint));
    const dialects = [...new Map(models.map((model) => [dialectOf(model), model])).values()];
    for (const checkpoint of all) {
      let standIn: Checkpoint | undefined;
      if (isAdapter(checkpoint)) {
        for (const base of basesFor(checkpoint, models)) standIn ??= withAdapter(base, checkpoint);
      }
      standIn = alignedWith(dialects, standIn ?? checkpoint);
      if (standIn !== checkpoint) standIns.set(checkpoint, standIn);
    }
    return standIns;
  },
);

type Compared = readonly [Run, readonly Track[]];

const known = memoised<Study['tracks'], Map<Run, Compared>>(() => new Map());

/** A run with its stand-ins, and their tracks. `renames` are the rules that `tracks` were paired by. */
export function comparedTracks(
  tracks: Study['tracks'],
  run: Run,
  renames: readonly RenameRule[],
): Compared {
  const standIns = standInsOf(tracks);
  if (!run.checkpoints.some((checkpoint) => standIns.has(checkpoint)))
    return [run, tracks.get(run) ?? []];
  if (!known(tracks).has(run)) {
    const compared = { ...run, checkpoints: run.checkpoints.map((it) => standIns.get(it) ?? it) };
    known(tracks).set(run, [compared, tracksOf(compared, renames)]);
  }
  return known(tracks).get(run)!;
}
