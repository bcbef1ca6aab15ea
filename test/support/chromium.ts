import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

export function findProgram(...names: string[]) {
  const folders = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin'];
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

/** `CHROMIUM` names a browser; else one on PATH is taken, else Playwright's own. */
export function chromiumOptions() {
  const onPath = findProgram(
    'chromium',
    'chromium-browser',
    'google-chrome',
    'google-chrome-stable',
  );
  return { executablePath: process.env.CHROMIUM ?? onPath };
}
