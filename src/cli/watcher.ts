// New checkpoints join once they are completely written. The folders are polled, since the network
// file systems of clusters report no changes.
import { countNamed } from '../catalog/grouping/names';
import type { Session } from '../engine/session';
import { hasCheckpointExtension } from '../formats/clutter';
import { folderOf, nameOf } from '../formats/paths';
import type { InputFile, Origin } from '../model/origin';

/** A file that has not changed for this long may be finished. */
export const QUIET_MS = 2000;
/** One that is still unfinished after this long will stay so, and is shown as it is. */
export const PATIENCE_MS = 120_000;

const TEMPORARY = /\/(\.?tmp[-_.]|\.nfs)|\.(tmp|temp|part|partial|incomplete)(\/|$)|-tmp(-\d+)?\//i;

/** The folder that the user named may be called anything. */
const isTemporary = (path: string): boolean => TEMPORARY.test(path.replace(/^[^/]*(?=\/)/, ''));

/** A folder within the watched one is one checkpoint as a rule, unless its files count steps. */
const isPartOfFolder = (path: string): boolean =>
  folderOf(path).includes('/') && countNamed(nameOf(path)) === undefined;

/** The same for a file before and after it is renamed. */
const stampOf = (origin: Origin): string =>
  origin.kind === 'path' ? `${origin.size}:${origin.modifiedMs}` : origin.id;

interface Sighting {
  readonly id: string;
  /** When it was first seen as it is now. */
  readonly sinceMs: number;
}

export class Watcher {
  /** The open paths that are missing, or differ from what was opened. */
  unsettled: ReadonlySet<string> = new Set();
  private sightings: ReadonlyMap<string, Sighting>;
  private missing: ReadonlySet<string> = new Set();
  /** What was last offered, so that a stalled file is not opened again at every look. */
  private offered = '';

  constructor(private readonly session: Session) {
    this.sightings = new Map(
      [...this.open].map(([path, { id }]) => [path, { id, sinceMs: -Infinity }]),
    );
  }

  private get open(): Map<string, Origin> {
    const local = this.session.snapshot.inputs.filter(({ origin }) => origin.kind === 'path');
    return new Map(local.map(({ path, origin }) => [path, origin]));
  }

  /** Takes the files that are there now. */
  async look(files: readonly InputFile[], nowMs: number): Promise<void> {
    const { open, sightings: before, missing: missingBefore } = this;
    this.sightings = new Map(
      files.map(({ path, origin: { id } }) => {
        const earlier = before.get(path);
        return [path, earlier?.id === id ? earlier : { id, sinceMs: nowMs }];
      }),
    );
    const ageOf = ({ path }: InputFile): number => nowMs - this.sightings.get(path)!.sinceMs;
    const changed = files.filter(({ path, origin }) => open.get(path)?.id !== origin.id);
    this.missing = new Set([...open.keys()].filter((path) => !this.sightings.has(path)));
    const rewritten = changed.map(({ path }) => path).filter((path) => open.has(path));
    this.unsettled = new Set([...this.missing, ...rewritten]);

    // A folder is deleted file by file, so a second look tells whether all of it went.
    const emptying = new Set(
      [...this.missing].filter((it) => !missingBefore.has(it)).map(folderOf),
    );
    const lost = [...this.missing].filter(
      (path) => missingBefore.has(path) && !(isPartOfFolder(path) && emptying.has(folderOf(path))),
    );
    const stamps = new Set(changed.map(({ origin }) => stampOf(origin)));
    const renamed = new Set(lost.filter((path) => stamps.has(stampOf(open.get(path)!))));

    const busyFolders = new Set(
      changed
        .filter((file) => ageOf(file) < QUIET_MS)
        .filter(({ path }) => hasCheckpointExtension(path) || isTemporary(path))
        .map(({ path }) => folderOf(path)),
    );
    const arrivals = changed.filter((file) => {
      const { path, origin } = file;
      if (isTemporary(path)) return ageOf(file) >= PATIENCE_MS;
      if (origin.kind === 'path' && origin.mayGrow) return true;
      const awaitsOthers = isPartOfFolder(path) && busyFolders.has(folderOf(path));
      return ageOf(file) >= (awaitsOthers ? PATIENCE_MS : QUIET_MS);
    });
    const young = arrivals.filter((file) => ageOf(file) < PATIENCE_MS).map(({ path }) => path);

    const offer = JSON.stringify([arrivals.map(({ origin }) => origin.id), young]);
    if (lost.length === 0 && (arrivals.length === 0 || offer === this.offered)) return;
    this.offered = offer;
    const deleted = lost.filter((path) => !renamed.has(path));
    await this.session.update({ arrivals, young, deleted, renamed: [...renamed] });
  }
}
