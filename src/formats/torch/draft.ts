import type { Py } from '../../encodings/pickle-values';
import type { Span } from '../../model/origin';
import type { CheckpointDraft, OpenContext } from '../format';
import { stemOf } from '../paths';
import { progressFrom } from '../progress';
import { describeAll, type Storages } from './describe';
import { unreadAmong } from './unread';
import { walk, type ScriptState } from './walk';

export const storagesAt = (spans: ReadonlyMap<Py, Span>, signal: AbortSignal): Storages => ({
  locate: (key) => Promise.resolve(spans.get(key)),
  bigEndian: false,
  signal,
});

/** The tensors of a pickled value, its details, and what is neither. */
export async function unpack(
  root: Py,
  storages: Storages,
  scriptState?: ScriptState,
): Promise<Required<Pick<CheckpointDraft, 'tensors' | 'details' | 'unread'>>> {
  const { tensors, details, passed } = walk(root, scriptState);
  return {
    tensors: await describeAll(tensors, storages),
    details,
    unread: await unreadAmong(passed, tensors, storages),
  };
}

/** The checkpoint that a pickled value makes. A tensor that stands alone takes the file's stem. */
export async function draftOf(
  root: Py,
  storages: Storages,
  { path, signal }: OpenContext,
  scriptState?: ScriptState,
): Promise<CheckpointDraft> {
  const { tensors: pickled, details, unread } = await unpack(root, storages, scriptState);
  const tensors = pickled.map((tensor) =>
    tensor.name ? tensor : { ...tensor, name: stemOf(path) },
  );
  const progress = await progressFrom(details, tensors, signal);
  return { tensors, details, unread, isInModelOrder: true, ...progress };
}
