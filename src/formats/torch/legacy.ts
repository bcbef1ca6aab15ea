// `torch.save` before PyTorch 1.6: five pickles, then each storage after its count.
import { Cursor } from '../../bytes/cursor';
import type { ByteSource } from '../../bytes/source';
import { unpickle } from '../../encodings/pickle';
import { listOf, type Py, type PyObject } from '../../encodings/pickle-values';
import { ScopeError } from '../../model/errors';
import type { Span } from '../../model/origin';
import type { OpenContext, Opener } from '../format';
import { readAppended } from '../appended';
import { nameOf } from '../paths';
import { truncations } from '../stored';
import { draftOf, storagesAt } from './draft';
import { storageBytes, storageOf, type Storage } from './pickled-tensors';

const COUNT_BYTES = 8;

/** The pickled value at the cursor, and every storage that it names, by key. */
export async function unpickleWithStorages(cursor: Cursor): Promise<[Py, Map<string, Storage>]> {
  const storages = new Map<string, Storage>();
  const value = await unpickle(cursor, (id: PyObject) => {
    const storage = storageOf(id);
    if (storage) storages.set(storage.key, storage);
  });
  return [value, storages];
}

/** `end` is where the file should end. */
export async function loadLegacy(
  source: ByteSource,
  context: OpenContext,
  start = 0,
): Promise<{ value: Py; spans: Map<Py, Span>; end: number }> {
  const { origin } = source;
  const cursor = new Cursor(source, context, start);
  // The magic number, the version and facts of the writer's system. Values are little-endian whatever those say.
  for (let preamble = 0; preamble < 3; preamble++) await unpickle(cursor);
  const [value, storages] = await unpickleWithStorages(cursor);
  const keys = listOf(await unpickle(cursor));

  const spans = new Map<Py, Span>();
  let end = cursor.position;
  for (const key of keys) {
    const storage = typeof key === 'string' ? storages.get(key) : undefined;
    const length = storage && storageBytes(storage);
    if (length === undefined || !Number.isSafeInteger(end + length) || length < 0)
      throw new ScopeError('malformed', 'It lists a storage of unknown type or size.');
    spans.set(key, { origin, offset: end + COUNT_BYTES, length });
    end += COUNT_BYTES + length;
  }
  return { value, spans, end };
}

export const open: Opener = async (source, context) => {
  const { signal, path } = context;
  // How the magic number is spelt goes by the pickle protocol.
  const magic = String.fromCharCode(...(await source.read(0, 6, signal)));
  const saves = await readAppended(source, magic, signal, async (start) => {
    const { value, spans, end } = await loadLegacy(source, context, start);
    const draft = await draftOf(value, storagesAt(spans, signal), context);
    const problems = truncations(draft.tensors, nameOf(path), end - source.size);
    return { end, draft: { ...draft, problems } };
  });
  return { format: 'PyTorch (legacy)', checkpoints: saves.map(({ draft }) => draft) };
};
