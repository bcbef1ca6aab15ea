// Loaded through Vite, which compiles the kernels. One engine on one thread judges every run.
import { filesAt } from '../../src/cli/files';
import { reportOf, scanInputs } from '../../test/support/session';
import type { Judge } from './score';

export const judge: Judge = async (folder, keeps = () => true) =>
  reportOf(await scanInputs((await filesAt([folder])).filter(({ path }) => keeps(path))));
