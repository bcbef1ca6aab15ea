import { checkpointsOf, type Catalog, type Checkpoint } from '../model/checkpoint';

/** The entries of checkpoint managers by their version, as text, which is exact at any size. */
export function entriesByVersion(catalog: Catalog): Map<string, Checkpoint> {
  const entries = checkpointsOf(catalog).filter(({ entry }) => entry);
  return new Map(entries.map((checkpoint) => [String(checkpoint.step), checkpoint]));
}
