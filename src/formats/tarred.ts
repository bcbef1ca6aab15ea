import { joinedOrigin } from '../bytes/joined';
import { readTar } from '../bytes/archives/tar';
import { ScopeError } from '../model/errors';
import { plural } from '../model/wording';
import type { Opener } from './format';

export const open: Opener = async (source, context) => {
  const { entries, missingBytes } = await readTar(source, context);
  const names = new Set(entries.map(({ name }) => name));
  if (['sys_info', 'pickle', 'storages', 'tensors'].every((name) => names.has(name))) {
    throw new ScopeError(
      'unsupported',
      'It is in the tar format of PyTorch 0.1, which is not read. Load it with PyTorch and save it again.',
    );
  }
  const members = entries.map(({ name, offset, length }) => ({
    path: name,
    origin: joinedOrigin([{ origin: source.origin, offset, length }]),
  }));
  const cut = `It is a truncated tar archive, at least ${plural(missingBytes, 'byte')} short. Get it again.`;
  return { format: 'tar', checkpoints: [], members, errors: missingBytes > 0 ? [cut] : [] };
};
