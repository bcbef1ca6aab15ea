import { readFile } from 'node:fs/promises';
import type { Page } from '@playwright/test';
import { entriesOf } from '../../test/support/fixtures';

/** Drops files or folders from disk. Playwright's own `drop` refuses folders. */
export async function drop(page: Page, paths: string[]) {
  await page.getByLabel('Open files', { exact: true }).waitFor({ state: 'attached' });
  const devtools = await page.context().newCDPSession(page);
  const data = { items: [], files: paths, dragOperationsMask: 1 };
  for (const type of ['dragEnter', 'dragOver', 'drop'] as const) {
    await devtools.send('Input.dispatchDragEvent', { type, x: 200, y: 200, data });
  }
  await devtools.detach();
}

export async function waitForMark(page: Page, name: string, timeout = 100_000) {
  await page.waitForFunction(
    (mark) => performance.getEntriesByName(mark).length > 0,
    `ckptscope:${name}`,
    // Polling at every frame would take time from what a benchmark measures.
    { timeout, polling: 100 },
  );
}

/** Loads the page, drops the paths and waits for the scan. */
export async function openPaths(page: Page, paths: string[]) {
  await page.goto('./');
  await drop(page, paths);
  await waitForMark(page, 'scanned');
}

export const openCase = (page: Page, name: string) => openPaths(page, entriesOf(name));

export const showTab = (page: Page, name: string) =>
  page.getByRole('tab', { name, exact: true }).click();

/** The bytes of the file that an action downloads. */
export async function downloaded(page: Page, action: () => Promise<unknown>) {
  const [download] = await Promise.all([page.waitForEvent('download'), action()]);
  return readFile(await download.path());
}

export async function exportReport(page: Page) {
  const bytes = await downloaded(page, () =>
    page.getByRole('button', { name: 'Export report' }).click(),
  );
  return JSON.parse(bytes.toString());
}
