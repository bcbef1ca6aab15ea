import { Cursor } from '../../bytes/cursor';
import type { ByteSource } from '../../bytes/source';
import { hasMagic } from '../../bytes/view';
import { dataOffsetAt } from '../../bytes/archives/zip';
import { ScopeError } from '../../model/errors';
import { plural } from '../../model/wording';
import type { OpenContext } from '../format';
import { unpickleWithStorages } from './legacy';
import { storageBytes } from './pickled-tensors';

/** A PyTorch zip begins with its pickle, which tells how large the whole was at the least. */
export async function explainCut(
  source: ByteSource,
  context: OpenContext,
): Promise<ScopeError | undefined> {
  try {
    const start = await dataOffsetAt(source, 0, context.signal);
    if (!hasMagic(await source.read(start, 1, context.signal), '\x80')) return undefined;
    const cursor = new Cursor(source, context, start);
    const [, storages] = await unpickleWithStorages(cursor);
    const end = [...storages.values()].reduce(
      (sum, storage) => sum + (storageBytes(storage) ?? 0),
      cursor.position,
    );
    if (end <= source.size) return undefined;
    return new ScopeError(
      'truncated',
      `It is truncated: at least ${plural(end - source.size, 'byte')} and its zip directory are missing, as when a save or a download is cut short. Get it again.`,
    );
  } catch {
    // The cut is within the pickle, and the plainer message stands.
    return undefined;
  }
}
