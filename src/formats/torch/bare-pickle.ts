import { buffered } from '../../bytes/buffered';
import { Cursor } from '../../bytes/cursor';
import { sliceOf, sourceOf } from '../../bytes/sources';
import { unpickle } from '../../encodings/pickle';
import { listOf, PERSISTENT_ID, type Py, type PyObject } from '../../encodings/pickle-values';
import { ScopeError } from '../../model/errors';
import type { Span } from '../../model/origin';
import { readAppended } from '../appended';
import type { CheckpointDraft, OpenContext, Opener } from '../format';
import { draftOf, storagesAt } from './draft';
import { loadLegacy } from './legacy';
import { spanOf, storageOf } from './pickled-tensors';

/**
 * Outside `torch.save`, a storage pickles itself as a whole legacy file. This turns each such call
 * into the persistent id within it, and gives the storages' bytes by their new keys.
 */
async function unpackStorages(
  calls: Iterable<PyObject>,
  context: OpenContext,
): Promise<Map<string, Span>> {
  const located = new Map<string, Span>();
  for (const call of calls) {
    const file = spanOf(call.args?.[0]);
    if (!file) continue;
    const source = buffered(sliceOf(sourceOf(file.origin), file.offset, file.length));
    const { value, spans } = await loadLegacy(source, context);
    const span = spans.get(storageOf(value)?.key ?? null);
    if (!span) continue;
    const key = String(located.size);
    located.set(key, span);
    const id = listOf((value as PyObject).args?.[0]).with(2, key);
    Object.assign(call, { name: PERSISTENT_ID, args: [id] });
  }
  return located;
}

async function load(
  cursor: Cursor,
  context: OpenContext,
): Promise<{ value: Py; spans: Map<string, Span>; end: number }> {
  const storageCalls = new Set<PyObject>();
  const value = await unpickle(cursor, (object) => {
    if (object.name === 'torch.storage._load_from_bytes') storageCalls.add(object);
    if (object.name.endsWith('joblib.numpy_pickle.NumpyArrayWrapper')) {
      throw new ScopeError(
        'unsupported',
        'It is a joblib dump, which ckptscope does not read. Save its arrays with np.savez.',
      );
    }
  });
  return { value, spans: await unpackStorages(storageCalls, context), end: cursor.position };
}

/** What `pickle.dump` wrote. */
export const open: Opener = async (source, context) => {
  const cursor = new Cursor(source, context);
  const dumps = await readAppended(source, '\x80', context.signal, () => load(cursor, context));
  const checkpoints: CheckpointDraft[] = [];
  for (const { value, spans } of dumps) {
    checkpoints.push(await draftOf(value, storagesAt(spans, context.signal), context));
  }
  const generic = checkpoints.every(({ tensors }) => tensors.length === 0);
  return { format: 'pickle', checkpoints, generic };
};
