import { checkpointsOf, type Catalog, type Checkpoint, type Run } from '../model/checkpoint';

/** The entries of checkpoint managers by their version, as text, which is exact at any size. */
export function entriesByVersion(catalog: Catalog): Map<string, Checkpoint> {
  const entries = checkpointsOf(catalog).filter(({ entry }) => entry);
  return new Map(entries.map((checkpoint) => [String(checkpoint.step), checkpoint]));
}

/** The catalog as far as one run goes. A recorded delta that lies with no run goes with each. */
export const ownPartOf = (catalog: Catalog, run: Run | undefined): Catalog => {
  if (!run || !catalog.recordedDeltas.some((delta) => delta.run !== undefined)) return catalog;
  const recordedDeltas = catalog.recordedDeltas.filter(
    (delta) => (delta.run ?? run.name) === run.name,
  );
  return { ...catalog, runs: [run], recordedDeltas };
};
