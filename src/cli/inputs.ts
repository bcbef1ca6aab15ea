import type { Session } from '../engine/session';
import { inputsOf } from '../catalog/remote/paths';
import { ScopeError } from '../model/errors';
import type { InputFile } from '../model/origin';
import { filesAt } from './files';

export const isAddress = (path: string): boolean => /^[a-z][a-z\d]+:\/\//i.test(path);

/** The files at these paths and addresses. Throws for one that cannot be reached. */
export async function inputsAt({ pool }: Session, paths: readonly string[]): Promise<InputFile[]> {
  const local = await filesAt(paths.filter((path) => !isAddress(path)));
  const addresses = paths.filter(isAddress);
  const resolved = addresses.length > 0 ? await pool.run('sharing.resolve', addresses) : [];
  const [failure] = resolved.flatMap(({ failures }) => failures);
  if (failure !== undefined) throw new ScopeError('unavailable', failure);
  const remote = inputsOf(resolved.flatMap(({ files }) => files));
  const taken = new Set(local.map(({ path }) => path));
  const batch = remote.some(({ path }) => taken.has(path)) ? 'remote' : undefined;
  return [...local, ...remote.map((file) => ({ ...file, batch }))];
}
