import { tracksOf } from '../compare/tracks';
import type { Catalog, Run } from '../model/checkpoint';
import type { Study } from '../model/study';
import type { RenameRule, Track } from '../model/track';

const known = new WeakMap<
  Run['checkpoints'],
  { renames: readonly RenameRule[]; tracks: Track[] }
>();

/** A run keeps its tracks for as long as its checkpoints and the rules stay the same. */
export function tracksIn(catalog: Catalog, renames: readonly RenameRule[]): Map<Run, Track[]> {
  return new Map(
    catalog.runs.map((run) => {
      let entry = known.get(run.checkpoints);
      if (entry?.renames !== renames)
        known.set(run.checkpoints, (entry = { renames, tracks: tracksOf(run, renames) }));
      return [run, entry.tracks];
    }),
  );
}

/** Whatever else has changed in their runs, such as a log that grew. */
export function haveSameTracks(a: Study['tracks'], b: Study['tracks']): boolean {
  const others = new Set(b.values());
  return a.size === b.size && [...a.values()].every((tracks) => others.has(tracks));
}
