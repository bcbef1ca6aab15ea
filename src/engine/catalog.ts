// One catalog from several: those of batches, of summaries, and of a command.
import { assemble } from '../catalog/assemble';
import type { OpenedFile } from '../catalog/opened';
import { EMPTY_CATALOG, type Catalog, type Checkpoint, type Run } from '../model/checkpoint';
import { uniqueNames } from '../model/unique-names';

const hasContent = ({ runs, recordedDeltas, errors, skipped }: Catalog): boolean =>
  runs.length + recordedDeltas.length + errors.length + skipped.length > 0;

const withCheckpoints = (catalog: Catalog, change: (it: Checkpoint) => Checkpoint[]): Run[] =>
  catalog.runs.map((run) => ({ ...run, checkpoints: run.checkpoints.flatMap(change) }));

/** Links hold ids and names of runs, so each stays as it is unless it is taken. */
export function sideBySide(catalogs: readonly Catalog[]): Catalog {
  const parts = catalogs.filter(hasContent);
  if (parts.length <= 1) return parts[0] ?? EMPTY_CATALOG;
  const [uniqueId, uniqueName] = [uniqueNames(), uniqueNames()];
  const renamed = parts.map((part) => {
    const names = new Map(part.runs.map(({ name }) => [name, uniqueName(name)]));
    const runs = withCheckpoints(part, (it) => [{ ...it, id: uniqueId(it.id) }]);
    const only = runs.length === 1 && part.runs[0]!.checkpoints.length > 1 ? runs[0]!.name : '';
    return {
      runs: runs.map((run) => ({ ...run, name: names.get(run.name)! })),
      recordedDeltas: part.recordedDeltas.map((it) => ({ ...it, run: names.get(it.run ?? only) })),
    };
  });
  return {
    runs: renamed.flatMap((part) => part.runs),
    recordedDeltas: renamed.flatMap((part) => part.recordedDeltas),
    errors: parts.flatMap((part) => part.errors),
    skipped: parts.flatMap((part) => part.skipped),
  };
}

/** The summaries' runs stand after those of the other files. */
export const catalogOf = (opened: readonly OpenedFile[]): Catalog =>
  sideBySide([
    assemble(opened.filter((file) => file.kind !== 'summary')),
    ...opened.flatMap((file) => (file.kind === 'summary' ? file.restored.catalog : [])),
  ]);

function inBatch(catalog: Catalog, batch: string | undefined): Catalog {
  if (batch === undefined) return catalog;
  return {
    ...catalog,
    runs: withCheckpoints(catalog, (it) => [{ ...it, batch, id: `${batch}/${it.id}` }]),
    errors: catalog.errors.map((it) => ({ ...it, batch })),
    skipped: catalog.skipped.map((it) => ({ ...it, batch })),
  };
}

const ORDINALS = ['first', 'second', 'third', 'fourth', 'fifth'];

/** Lone checkpoints that were opened one after another are there to be compared, in that order. */
function asOneRun(runs: readonly Run[]): Run {
  const checkpoints = runs.flatMap((run) => run.checkpoints);
  const areNamesakes = new Set(checkpoints.map(({ label }) => label)).size < checkpoints.length;
  const labelled = checkpoints.map((it, at) => {
    const place = ORDINALS[at] ? `opened ${ORDINALS[at]}` : at + 1;
    return areNamesakes ? { ...it, label: `${it.label} (${place})` } : it;
  });
  return { ...runs.at(-1)!, name: runs[0]!.name, checkpoints: labelled };
}

export function catalogOfBatches(batches: readonly { name?: string; catalog: Catalog }[]): Catalog {
  const parts = batches.map(({ name, catalog }) => inBatch(catalog, name));
  const all = sideBySide(parts);
  const areLone =
    parts.every(({ runs }) => runs.length <= 1) &&
    all.runs.every(({ checkpoints }) => checkpoints.length === 1);
  return areLone && all.runs.length > 1 ? { ...all, runs: [asOneRun(all.runs)] } : all;
}

/** What was found with them all no longer holds, so it goes too. */
export function without(catalog: Catalog, isClosed: (it: Checkpoint) => boolean): Catalog {
  if (!catalog.runs.some((run) => run.checkpoints.some(isClosed))) return catalog;
  const runs = withCheckpoints(catalog, (it) => (isClosed(it) ? [] : [it]));
  return {
    ...catalog,
    runs: runs.filter((run) => run.checkpoints.length > 0),
    diagnosis: undefined,
  };
}
