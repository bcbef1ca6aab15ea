// What is open, as a value. Each change gives a new one, so one that is cancelled leaves no trace.
import { groupBy } from '../formats/paths';
import { checkpointsOf, type Catalog, type Checkpoint } from '../model/checkpoint';
import { ScopeError } from '../model/errors';
import { checkLimit } from '../model/limits';
import type { Measurements } from '../model/measurements';
import type { InputFile } from '../model/origin';
import { admit } from './arrivals';
import { edited, emptyBatch, inputsBehind, type Batch, type Open } from './batch';
import { catalogOfBatches, sideBySide, without } from './catalog';
import { withGone, worthKeeping } from './gone';
import { unfinishedAmong } from './unfinished';

/** What a look at watched folders found. */
export interface Sightings {
  readonly arrivals: readonly InputFile[];
  /** The arrivals that may still be being written. They are left out where they are damaged. */
  readonly young: readonly string[];
  readonly deleted: readonly string[];
  readonly renamed: readonly string[];
}

/** The same whatever the checkpoint comes to be called. */
const identityOf = ({ id, tensors }: Checkpoint): string => tensors[0]?.id ?? id;

export async function requireCheckpoint(added: readonly InputFile[], open: Open): Promise<void> {
  const { catalog, opened } = await edited(emptyBatch(), { added }, open);
  const isProper = opened.some(({ kind }) => kind === 'checkpoints');
  if (isProper || checkpointsOf(catalog).some(({ tensors }) => tensors.length > 0)) return;
  const cause = catalog.errors.find(({ kind }) => kind === 'truncated')?.message;
  throw new ScopeError('unsupported', `${added[0]?.path}: ${cause ?? 'it holds no checkpoint.'}`);
}

export class OpenFiles {
  constructor(
    readonly batches: readonly Batch[] = [],
    /** Checkpoints that the user closed, and whose files stay open for others or are a command's. */
    private readonly closed: ReadonlySet<string> = new Set(),
  ) {}

  get inputs(): InputFile[] {
    return this.batches.flatMap(({ inputs }) => [...inputs.values()]);
  }

  catalogBeside(served: Catalog): Catalog {
    const own = catalogOfBatches(
      this.batches.map(({ name, catalog, deleted }) => ({
        name,
        catalog: withGone(catalog, deleted),
      })),
    );
    return without(sideBySide([served, own]), (it) => this.closed.has(identityOf(it)));
  }

  async adding(arrivals: readonly InputFile[], open: Open): Promise<OpenFiles> {
    checkLimit('files', this.inputs.length + arrivals.length);
    let files = new OpenFiles(this.batches, this.closed);
    for (const [name, added] of groupBy(arrivals, ({ batch }) => batch)) {
      const [batch, edit] =
        name === undefined ? await admit(files.batches, added) : [files.named(name), { added }];
      files = files.with(await edited(batch, edit, open));
    }
    return files;
  }

  /** Opens these inputs again under other ids, so that nothing known of them applies. */
  async renewing(inputs: readonly InputFile[], open: Open): Promise<OpenFiles> {
    let files = new OpenFiles(this.batches, this.closed);
    for (const [name, own] of groupBy(inputs, ({ batch }) => batch)) {
      const batch = files.named(name);
      const added = own
        .filter(({ path, origin }) => batch.inputs.get(path)?.origin.id === origin.id)
        .map((file) => ({ ...file, origin: { ...file.origin, id: `renewed:${file.origin.id}` } }));
      files = files.with(await edited(batch, { added }, open));
    }
    return files;
  }

  /** Closes the checkpoints, and each input that then serves no other. `shown` is the catalog now. */
  async closing(closing: readonly Checkpoint[], shown: Catalog, open: Open): Promise<OpenFiles> {
    const identities = new Set(closing.map(identityOf));
    const staying = checkpointsOf(shown).filter((it) => !identities.has(identityOf(it)));
    let files = new OpenFiles(this.batches, new Set([...this.closed, ...identities]));
    for (const batch of this.batches) {
      const own = new Set(checkpointsOf(batch.catalog).map(identityOf));
      const inputsOf = (checkpoints: readonly Checkpoint[]): Set<string> =>
        inputsBehind(
          batch,
          checkpoints.flatMap((it) => (own.has(identityOf(it)) ? it.files : [])),
        );
      const [closed, needed] = [inputsOf(closing), inputsOf(staying)];
      if (![...closed].some((input) => needed.has(input)))
        files = files.with(await edited(batch, { closed }, open));
    }
    // Only what is still listed needs hiding, and the rest may be opened again.
    const listed = new Set(
      files.batches.flatMap(({ catalog }) => checkpointsOf(catalog).map(identityOf)),
    );
    const wereOwn = new Set(
      this.batches.flatMap(({ catalog }) => checkpointsOf(catalog).map(identityOf)),
    );
    const hidden = [...files.closed].filter((it) => listed.has(it) || !wereOwn.has(it));
    return new OpenFiles(files.batches, new Set(hidden));
  }

  /** A member of an archive closes with all of it. A file that is not here closes its checkpoints. */
  async closingPaths(
    paths: readonly string[],
    batchName: string | undefined,
    shown: Catalog,
    open: Open,
  ): Promise<OpenFiles> {
    const batch = this.named(batchName);
    const own = new Set(batch.opened.flatMap(({ path, input }) => [path, input]));
    const closed = inputsBehind(
      batch,
      paths.filter((path) => own.has(path)),
    );
    const others = new Set(paths.filter((path) => !own.has(path)));
    const holders = checkpointsOf(shown).filter(
      (it) => it.batch === batchName && it.files.some((path) => others.has(path)),
    );
    return this.with(await edited(batch, { closed }, open)).closing(holders, shown, open);
  }

  async updating(seen: Sightings, known: Measurements, open: Open): Promise<OpenFiles> {
    const batch = this.named(undefined);
    const kept = worthKeeping(batch.catalog, new Set([...batch.deleted, ...seen.deleted]), known);
    const closed = [...seen.deleted.filter((path) => !kept.has(path)), ...seen.renamed];
    const taking = (added: readonly InputFile[]): Promise<Batch> =>
      edited(batch, { added, closed, deleted: kept }, open);
    const all = await taking(seen.arrivals);
    const unfinished = unfinishedAmong(new Set(seen.young), all.catalog);
    if (unfinished.size === 0) return this.with(all);
    // What was listed under those paths stays until they are whole.
    return this.with(await taking(seen.arrivals.filter(({ path }) => !unfinished.has(path))));
  }

  private named(name: string | undefined): Batch {
    return this.batches.find((batch) => batch.name === name) ?? emptyBatch(name);
  }

  private with(batch: Batch): OpenFiles {
    const at = this.batches.findIndex(({ name }) => name === batch.name);
    const batches = at < 0 ? [...this.batches, batch] : this.batches.with(at, batch);
    return new OpenFiles(
      batches.filter(({ opened }) => opened.length > 0),
      this.closed,
    );
  }
}
