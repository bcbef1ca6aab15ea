// Files that group together, with what was read from their headers.
import type { OpenedFile } from '../catalog/opened';
import { checkpointsOf, EMPTY_CATALOG, type Catalog, type Checkpoint } from '../model/checkpoint';
import type { InputFile } from '../model/origin';
import { catalogOf } from './catalog';

export interface Batch {
  /** The first has none. */
  readonly name?: string;
  /** By path. */
  readonly inputs: ReadonlyMap<string, InputFile>;
  readonly opened: readonly OpenedFile[];
  /** The paths of checkpoints that are gone. They are inputs no more, and stay in `opened`. */
  readonly deleted: ReadonlySet<string>;
  readonly catalog: Catalog;
}

export const emptyBatch = (name?: string): Batch => ({
  name,
  inputs: new Map(),
  opened: [],
  deleted: new Set(),
  catalog: EMPTY_CATALOG,
});

export interface Edit {
  /** These replace what has their paths. */
  readonly added?: readonly InputFile[];
  readonly closed?: Iterable<string>;
  /** Like `closed`, but their checkpoints stay listed. */
  readonly deleted?: ReadonlySet<string>;
}

/** Opens files that may refer to any of `everything`. */
export type Open = (
  files: readonly InputFile[],
  everything: readonly InputFile[],
) => Promise<OpenedFile[]>;

/** Reads only the files that are new, and those that refer to one that came or went. */
export async function edited(batch: Batch, edit: Edit, open: Open): Promise<Batch> {
  const { closed = [], deleted: gone = [] } = edit;
  const added = (edit.added ?? []).filter(
    ({ path, origin }) => batch.inputs.get(path)?.origin.id !== origin.id,
  );
  const touched = new Set([...closed, ...added.map(({ path }) => path)]);
  const deleted = new Set([...batch.deleted, ...gone]);
  if (touched.size === 0 && deleted.size === batch.deleted.size) return batch;

  // A checkpoint that is written anew takes the place of all of the one that was gone.
  for (const { files } of deleted.size > 0 ? checkpointsOf(batch.catalog) : [])
    if (files.some((path) => touched.has(path) && deleted.has(path)))
      for (const path of files) if (deleted.delete(path)) touched.add(path);

  const inputs = new Map(batch.inputs);
  for (const path of [...touched, ...deleted]) inputs.delete(path);
  for (const file of added) inputs.set(file.path, { ...file, batch: batch.name });
  const stale = new Set(touched);
  // Twice, since the parts of a layout refer to one of them, and that one to all.
  for (const { input, references } of [...batch.opened, ...batch.opened])
    if (inputs.has(input) && references.some((path) => stale.has(path))) stale.add(input);

  const everything = [...inputs.values()];
  const fresh = await open(
    everything.filter(({ path }) => stale.has(path)),
    everything,
  );
  for (const { input } of fresh) stale.add(input);
  const opened = [...batch.opened.filter(({ input }) => !stale.has(input)), ...fresh];
  const catalog = stale.size > 0 ? catalogOf(opened) : batch.catalog;
  return { ...batch, inputs, opened, deleted, catalog };
}

/** The inputs that some files come from: themselves, or the archive or the summary that holds them. */
export function inputsBehind({ opened }: Batch, paths: Iterable<string>): Set<string> {
  const wanted = new Set(paths);
  const holds = ({ files }: Checkpoint): boolean => files.some((path) => wanted.has(path));
  const behind = opened.filter(
    (file) =>
      wanted.has(file.path) ||
      wanted.has(file.input) ||
      (file.kind === 'summary' && checkpointsOf(file.restored.catalog).some(holds)),
  );
  return new Set(behind.map(({ input }) => input));
}
