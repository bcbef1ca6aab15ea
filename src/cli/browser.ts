import { spawn } from 'node:child_process';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Time enough for a browser to start. */
const KEPT_MS = 60_000;

/**
 * Every user can read a program's arguments, so the browser is given a private file that leads on
 * to the link. The link is printed too, so a browser that does not start needs no message.
 */
export async function openBrowser(link: string): Promise<void> {
  const { platform, env } = process;
  const program = platform === 'darwin' ? 'open' : platform === 'win32' ? 'explorer' : 'xdg-open';
  if (program === 'xdg-open' && !env.DISPLAY && !env.WAYLAND_DISPLAY) return;
  const folder = await mkdtemp(join(tmpdir(), 'ckptscope-'));
  const page = join(folder, 'open.html');
  const html = `<!doctype html><meta http-equiv="refresh" content="0;url=${link}">`;
  await writeFile(page, html, { mode: 0o600 });
  setTimeout(() => void rm(folder, { recursive: true, force: true }), KEPT_MS).unref();
  spawn(program, [page], { stdio: 'ignore', detached: true })
    .on('error', () => undefined)
    .unref();
}
