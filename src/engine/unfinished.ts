import { folderOf, groupBy } from '../formats/paths';
import { checkpointsOf, type Catalog, type Checkpoint } from '../model/checkpoint';

/**
 * A writer may stall, and then its file opens as a damaged one. Gives the young paths that are
 * damaged, or belong to a checkpoint that is.
 */
export function unfinishedAmong(young: ReadonlySet<string>, catalog: Catalog): Set<string> {
  const refused = catalog.errors.map(({ file }) => file).filter((path) => young.has(path));
  const waiting = new Set(refused.map(folderOf));
  const homeOf = ({ files }: Checkpoint): string => folderOf(files[0] ?? '');
  const homes = groupBy(checkpointsOf(catalog), homeOf);
  function isUnfinished(checkpoint: Checkpoint): boolean {
    const home = homeOf(checkpoint);
    const awaitsFile = waiting.has(home) && home.includes('/') && homes.get(home)?.length === 1;
    return checkpoint.problems.length > 0 || awaitsFile;
  }
  const damaged = checkpointsOf(catalog).filter(isUnfinished);
  const files = damaged.flatMap((checkpoint) => checkpoint.files);
  return new Set([...refused, ...files.filter((path) => young.has(path))]);
}
