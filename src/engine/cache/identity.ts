// What a checkpoint is known by from one opening to the next.
import { version } from '../../../package.json';
import { crc32 } from '../../bytes/codecs/crc32';
import { sourceOf } from '../../bytes/sources';
import { stableId } from '../../bytes/stable-id';
import { folderOf } from '../../formats/paths';
import { checkpointsOf, everyTensorOf, type Checkpoint } from '../../model/checkpoint';
import { memoised } from '../../model/memo';
import type { InputFile, Origin } from '../../model/origin';
import type { Snapshot } from '../snapshot';

/** A smaller checkpoint that was dropped is read about as quickly as it is recalled. */
const LEAST_DROPPED_BYTES = 4 * 2 ** 20;
const SAMPLE = { bytes: 4096, everyBytes: 16 * 2 ** 20, most: 4 };

export interface Identity {
  /** Those of its tensors' and checksums' ids, at this opening. */
  readonly stems: readonly string[];
  readonly tensors: number;
  readonly inputs: readonly InputFile[];
  /** Another release may measure otherwise, so it has other folders. */
  readonly folder: string;
  /** A browser gives no version of a file, so only its bytes can show that it is the same. */
  readonly isDropped: boolean;
}

/** The part of an id that follows from its file's version. The rest is its place in that file. */
export function stemOf(id: string): string {
  const end = id.indexOf('.');
  return end < 0 ? id : id.slice(0, end);
}

function identityOf(checkpoint: Checkpoint, inputs: readonly InputFile[]): Identity | undefined {
  const isVersioned = inputs.every(({ origin }) => origin.kind === 'path' || origin.kind === 'url');
  if (inputs.length === 0 || (!isVersioned && checkpoint.bytes < LEAST_DROPPED_BYTES))
    return undefined;
  const measured = [...everyTensorOf(checkpoint), ...(checkpoint.checksums ?? [])];
  const stems = [...new Set(measured.map(({ id }) => stemOf(id)))];
  const own = { stems, tensors: measured.length, inputs };
  if (isVersioned)
    return { ...own, folder: stableId(version, stems, measured.length), isDropped: false };

  const files = inputs.map(({ path, origin }) =>
    origin.kind === 'blob' && origin.blob instanceof File
      ? [path, origin.size, origin.blob.lastModified]
      : undefined,
  );
  if (files.includes(undefined)) return undefined;
  const folder = stableId(version, files, checkpoint.files, measured.length);
  return { ...own, folder, isDropped: true };
}

const known = new WeakMap<Checkpoint, Identity | undefined>();

/** Of those whose files are open here, which leaves out a summary's and a serving command's. */
export function identitiesIn({ catalog, inputs }: Snapshot): Identity[] {
  const byPath = new Map(inputs.map((file) => [`${file.batch}:${file.path}`, file]));
  /** The file itself, or the archive that holds it. */
  const inputOf = (batch: string | undefined, path: string): InputFile | undefined =>
    path ? (byPath.get(`${batch}:${path}`) ?? inputOf(batch, folderOf(path))) : undefined;
  return checkpointsOf(catalog).flatMap((checkpoint) => {
    if (!known.has(checkpoint)) {
      const own = checkpoint.files.flatMap((path) => inputOf(checkpoint.batch, path) ?? []);
      known.set(checkpoint, identityOf(checkpoint, [...new Set(own)]));
    }
    return known.get(checkpoint) ?? [];
  });
}

function sampleOf(origin: Origin): Promise<number>[] {
  const count = Math.min(Math.ceil(origin.size / SAMPLE.everyBytes), SAMPLE.most);
  return Array.from({ length: count }, async (_, at) => {
    const offset = Math.floor((origin.size * (at + 0.5)) / count);
    return crc32(await sourceOf(origin).read(offset, Math.min(SAMPLE.bytes, origin.size - offset)));
  });
}

/**
 * What a dropped checkpoint's stems, which are new at each opening, are called in the cache.
 * A sample of the bytes tells most files of one name, size and date apart at once.
 */
export const lastingStemsOf = memoised(
  async ({ stems, inputs, folder }: Identity): Promise<string[]> => {
    const sample = await Promise.all(inputs.flatMap(({ origin }) => sampleOf(origin))).catch(
      () => stems,
    );
    const key = stableId(folder, sample);
    return stems.map((_, place) => `${key}-${place}`);
  },
);
