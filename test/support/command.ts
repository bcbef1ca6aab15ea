import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { COMMAND } from './fixtures';

/** Not synchronous, so that a host in the test's own process can answer it. */
export const runCommand = (...args: string[]) =>
  new Promise<{ code: unknown; stdout: string; stderr: string }>((resolve) =>
    execFile(
      process.execPath,
      [COMMAND, ...args],
      { maxBuffer: 2 ** 28 },
      (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr }),
    ),
  );

export const commandReport = async (...paths: string[]) =>
  JSON.parse((await runCommand('report', ...paths)).stdout);

/** Gives the link that the command prints. */
export async function startServing(paths: string[], command = COMMAND) {
  const child = spawn(process.execPath, [command, '--port', '0', '--no-cache', ...paths], {
    env: { ...process.env, XDG_STATE_HOME: join(tmpdir(), `ckptscope-state-${userInfo().uid}`) },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(child, 'exit');
  for await (const link of createInterface(child.stdout)) {
    return { link, stop: () => child.kill() && exited };
  }
  throw new Error('The command printed no link.');
}
