// The zip that `torch.save`, `torch.jit.save` and `torch.export.save` all write.
import { Cursor } from '../../bytes/cursor';
import { textOf } from '../../bytes/view';
import type { Zip } from '../../bytes/archives/zip';
import { unpickle } from '../../encodings/pickle';
import type { Py } from '../../encodings/pickle-values';
import { ScopeError } from '../../model/errors';
import type { Contents, OpenContext } from '../format';
import type { Storages } from './describe';
import { draftOf, unpack } from './draft';
import type { ScriptState } from './walk';

/** The folder, with its slash, that holds `member` at the top of the zip. */
export function rootWith(zip: Zip, member: string): string | undefined {
  for (const name of zip.entries.keys()) {
    const root = name.slice(0, name.indexOf('/') + 1);
    if (name === root + member) return root;
  }
  return undefined;
}

export async function storagesIn(
  zip: Zip,
  root: string,
  folder: string,
  signal: AbortSignal,
): Promise<Storages> {
  const byteOrder = await zip.read(`${root}byteorder`);
  return {
    async locate(key) {
      const entry = zip.entries.get(`${root}${folder}/${key}`);
      return entry && zip.locate(entry);
    },
    bigEndian: byteOrder !== undefined && textOf(byteOrder) === 'big',
    signal,
  };
}

export async function loadArchive(
  zip: Zip,
  context: OpenContext,
): Promise<{ root: string; value: Py; storages: Storages }> {
  const root = rootWith(zip, 'data.pkl') ?? '';
  const entry = zip.entries.get(`${root}data.pkl`);
  if (!entry) throw new ScopeError('malformed', 'It is a PyTorch zip without its data.pkl.');
  const value = await unpickle(new Cursor(await zip.member(entry), context));
  return { root, value, storages: await storagesIn(zip, root, 'data', context.signal) };
}

/** Each class's source lists the attributes that are its parameters and buffers. */
async function scriptStateOf(zip: Zip, root: string): Promise<ScriptState> {
  const folder = `${root}code/`;
  const state = new Set<string>();
  for (const name of zip.entries.keys()) {
    if (!name.startsWith(folder) || !name.endsWith('.py')) continue;
    const module = name.slice(folder.length, -'.py'.length).replaceAll('/', '.');
    const code = textOf((await zip.read(name)) ?? new Uint8Array());
    let className = '';
    for (const [, declared, list = ''] of code.matchAll(
      /^class (\w+)|^ +__(?:parameters|buffers)__ = (.*)/gm,
    )) {
      className = declared ?? className;
      for (const [, attribute] of list.matchAll(/"([^"]*)"/g))
        state.add(`${module}.${className} ${attribute}`);
    }
  }
  return (className, attribute) => state.has(`${className} ${attribute}`);
}

export async function openArchive(zip: Zip, context: OpenContext): Promise<Contents> {
  const { root, value, storages } = await loadArchive(zip, context);
  const constants = zip.entries.get(`${root}constants.pkl`);
  if (!constants)
    return { format: 'PyTorch', checkpoints: [await draftOf(value, storages, context)] };
  const draft = await draftOf(value, storages, context, await scriptStateOf(zip, root));
  // Tracing turns the tensors that are not state into constants of the code, and freezing turns all.
  const pickled = await unpickle(new Cursor(await zip.member(constants), context));
  const held = await unpack(
    new Map([['constants', pickled]]),
    await storagesIn(zip, root, 'constants', context.signal),
  );
  const tensors = [...draft.tensors, ...held.tensors];
  const unread = [...(draft.unread ?? []), ...held.unread];
  return { format: 'TorchScript', checkpoints: [{ ...draft, tensors, unread }] };
}
