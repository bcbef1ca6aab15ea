// Links of version 1 named a second file of one path by a made-up folder (`B`, `remote`), which also
// lengthened the ids of the first ones. This finds what such a link means.
import { checkpointsOf, type Catalog, type Checkpoint } from '../../model/checkpoint';

const RUN = 'run:';

/** An id was the end of the checkpoint's path without its extension, or of its folder's. */
function formerPlacesOf({ batch, files: [file = ''] }: Checkpoint): string[] {
  const path = `/${batch === undefined ? '' : `${batch}/`}${file}`;
  return [path, path.replace(/\.[^./]*$/, ''), path.replace(/\/[^/]*$/, '')];
}

/** Takes the id of a checkpoint, or `run:` and a name. Gives it back unless it has another now. */
export function currentId(catalog: Catalog, id: string): string {
  const checkpoints = checkpointsOf(catalog);
  const isCurrent =
    checkpoints.some((it) => it.id === id) || catalog.runs.some(({ name }) => RUN + name === id);
  if (isCurrent || checkpoints.every(({ batch }) => batch === undefined)) return id;
  const isRun = id.startsWith(RUN);
  const end = `/${isRun ? id.slice(RUN.length) : id}`;
  const found = checkpoints.find((it) => formerPlacesOf(it).some((place) => place.endsWith(end)));
  if (!found || !isRun) return found?.id ?? id;
  return RUN + catalog.runs.find((run) => run.checkpoints.includes(found))!.name;
}
