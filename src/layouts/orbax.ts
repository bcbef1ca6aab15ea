import { folderOf, lineageOf, nameOf } from '../formats/paths';
import { ScopeError } from '../model/errors';
import { hasCheckpointExtension } from '../formats/clutter';
import { claimsBy } from './claims';
import type { Layout } from './layout';

const MARK = /^(_CHECKPOINT_METADATA|_METADATA|manifest\.ocdbt)$/;

/** Orbax's files have no names or content of their own to tell by, so their folder speaks for them. */
export const claim: Layout['claim'] = (paths) => {
  const marked = new Set(
    paths.flatMap((path) => {
      if (nameOf(path) === '.zarray') return [folderOf(folderOf(path))];
      return MARK.test(nameOf(path)) ? [folderOf(path)] : [];
    }),
  );
  return claimsBy(paths, (path) =>
    hasCheckpointExtension(path)
      ? undefined
      : lineageOf(folderOf(path)).findLast((above) => marked.has(above)),
  );
};

export const open: Layout['open'] = () => {
  throw new ScopeError(
    'unsupported',
    'It is an Orbax checkpoint, which ckptscope does not read yet. Restore it, and save it with flax.serialization or as safetensors.',
  );
};
