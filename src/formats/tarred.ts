import { joinedOrigin } from '../bytes/joined';
import { readTar } from '../bytes/archives/tar';
import { ScopeError } from '../model/errors';
import { plural } from '../model/wording';
import type { Opener } from './format';

export const open: Opener = async (source, context) => {
  const { files, missingBytes } = await readTar(source, context);
  if (['sys_info', 'pickle', 'storages', 'tensors'].every((name) => files.has(name))) {
    throw new ScopeError(
      'unsupported',
      'It is in the tar format of PyTorch 0.1, which is not read. Load it with PyTorch and save it again.',
    );
  }
  const members = [...files].map(([path, spans]) => ({ path, origin: joinedOrigin(spans) }));
  const cut = `It is a truncated tar archive, at least ${plural(missingBytes, 'byte')} short. Get it again.`;
  return { format: 'tar', checkpoints: [], members, errors: missingBytes > 0 ? [cut] : [] };
};
