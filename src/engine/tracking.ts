import { tracksOf } from '../compare/tracks';
import type { Catalog, Run } from '../model/checkpoint';
import type { Study } from '../model/study';
import type { RenameRule, Track } from '../model/track';

const known = new WeakMap<
  Run['checkpoints'],
  { renames: readonly RenameRule[]; tracks: Track[] }
>();

const leadsTo = (earlier: Run, { checkpoints }: Run): boolean =>
  earlier.checkpoints.every(({ tensors }, at) => checkpoints[at]?.tensors === tensors);

/**
 * A run keeps its tracks for as long as its checkpoints and the rules stay the same. One that has
 * grown since `before` has them extended.
 */
export function tracksIn(
  catalog: Catalog,
  renames: readonly RenameRule[],
  before: Catalog,
): Map<Run, Track[]> {
  function keptFor(run: Run | undefined): Track[] | undefined {
    const entry = run && known.get(run.checkpoints);
    return entry?.renames === renames ? entry.tracks : undefined;
  }
  return new Map(
    catalog.runs.map((run) => {
      const tracks =
        keptFor(run) ?? tracksOf(run, renames, keptFor(before.runs.find((it) => leadsTo(it, run))));
      known.set(run.checkpoints, { renames, tracks });
      return [run, tracks];
    }),
  );
}

/** Whatever else has changed in their runs, such as a log that grew. */
export function haveSameTracks(a: Study['tracks'], b: Study['tracks']): boolean {
  const others = new Set(b.values());
  return a.size === b.size && [...a.values()].every((tracks) => others.has(tracks));
}
