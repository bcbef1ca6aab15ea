// `export --out run.html`: one file in place of a site.
import { lstat, readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { SINGLE_PAGE, singlePageOf, SUMMARY_ID } from '../exchange/single-page';
import { ScopeError } from '../model/errors';
import { refusal } from './own-folder';
import { staged } from './staging';

export async function isSingleFile(out: string): Promise<boolean> {
  return /\.html?$/i.test(out) && !(await lstat(out).catch(() => undefined))?.isDirectory();
}

/** It replaces an earlier export, and nothing else. */
export async function checkFileIsFree(out: string): Promise<void> {
  const info = await lstat(out).catch(() => undefined);
  if (!info || (info.isFile() && info.size === 0)) return;
  if (!info.isFile() || !(await readFile(out)).includes(`id="${SUMMARY_ID}"`)) throw refusal(out);
}

/** Gives the size of the file. */
export async function writeSingleFile(
  out: string,
  app: URL,
  summary: Uint8Array,
  view: string,
): Promise<number> {
  const empty = await readFile(new URL(SINGLE_PAGE, app), 'utf8').catch(() => {
    throw new ScopeError('unavailable', 'The app is not built. Run "npm run build".');
  });
  const page = singlePageOf(empty, summary, view);
  await staged(out, async (folder) => {
    const copy = join(folder, SINGLE_PAGE);
    await writeFile(copy, await page.text());
    await checkFileIsFree(out);
    return () => rename(copy, out);
  });
  return page.size;
}
