// HDF5, as far as h5py writes it by default: a tree of groups, and datasets as ranges of the file.
import { mapConcurrently } from '../../bytes/concurrently';
import type { ByteSource } from '../../bytes/source';
import type { DetailMap } from '../../model/detail';
import { ScopeError, toScopeError } from '../../model/errors';
import { checkLimit } from '../../model/limits';
import { plural } from '../../model/wording';
import { attributesOf, datasetOf, type Dataset } from './arrays';
import { Hdf5File, type Reading } from './file';
import { linksOf } from './links';

export type { Dataset };

export interface Hdf5Object {
  readonly attributes: DetailMap;
  readonly members: ReadonlyMap<string, Hdf5Object>;
  readonly dataset?: Dataset;
  /** `cut`: its header lies past the end of the file. `link`: it is a name for something elsewhere. */
  readonly lost?: 'cut' | 'link';
}

const MEMBERS_AT_ONCE = 4;

const lostTo = (lost: Hdf5Object['lost']): Hdf5Object => ({
  attributes: new Map(),
  members: new Map(),
  lost,
});

export async function readHdf5(
  source: ByteSource,
  reading: Reading,
): Promise<{ root: Hdf5Object; missingBytes: number }> {
  const file = new Hdf5File(source, reading);
  const { root: rootAddress, end } = await file.superblock();
  const missingBytes = Math.max(end - source.size, 0);
  const seen = new Set<number>();

  /** Headers lie all through the file, so a cut takes some of them with it. */
  const unlessCut =
    <Result>(instead: Result) =>
    (error: unknown): Result => {
      if (missingBytes === 0 || toScopeError(error).kind !== 'truncated') throw error;
      return instead;
    };

  async function objectAt(address: number | undefined, depth: number): Promise<Hdf5Object> {
    if (address === undefined || seen.has(address)) return lostTo('link');
    checkLimit('tensors', seen.add(address).size);
    checkLimit('nesting', depth);
    const messages = await file.messagesAt(address);
    const attributes = await attributesOf(file, messages).catch(unlessCut(new Map()));
    const members = await mapConcurrently(
      (await linksOf(file, messages)) ?? [],
      MEMBERS_AT_ONCE,
      async ([name, at]) =>
        [name, await objectAt(at, depth + 1).catch(unlessCut(lostTo('cut')))] as const,
    );
    return { attributes, members: new Map(members), dataset: datasetOf(file, messages) };
  }

  const root = await objectAt(rootAddress, 0).catch(unlessCut(undefined));
  if (root) return { root, missingBytes };
  throw new ScopeError(
    'truncated',
    `It is a truncated HDF5 file, ${plural(missingBytes, 'byte')} short. Download or save it again.`,
  );
}
