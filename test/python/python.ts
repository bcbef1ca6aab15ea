import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { ROOT } from '../support/fixtures';

const PYTHON = process.env.PYTHON ?? 'python3';

export const python = (...args: string[]) =>
  spawnSync(PYTHON, args, {
    cwd: ROOT,
    encoding: 'utf8',
    env: { ...process.env, PYTHONPATH: join(ROOT, 'python') },
  });

/** Whether Python has these modules. If not, says that `part` is skipped. */
export function hasModules(part: string, ...modules: string[]): boolean {
  const find = 'import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, sys.argv[1:])))';
  const found = python('-c', find, ...modules).status === 0;
  if (!found) {
    // Vitest may hide the console of a file whose tests are all skipped.
    process.stderr.write(
      `Skipped ${part}: that needs ${modules.join(' and ')} in ${PYTHON}. Set PYTHON to use another interpreter.\n`,
    );
  }
  return found;
}
