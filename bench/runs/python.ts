import { execFileSync } from 'node:child_process';
import { join } from 'node:path';

/** Runs a script of this folder in `PYTHON`, which needs the packages of `requirements.txt`. */
export function runPython(script: string, ...args: string[]) {
  execFileSync(process.env.PYTHON ?? 'python3', [join(import.meta.dirname, script), ...args], {
    stdio: ['ignore', 'ignore', 'inherit'],
  });
}
