import { expect, test, type Page } from '@playwright/test';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bytesOf, safetensors } from '../test/support/writers';
import { drop, exportReport, openPaths, waitForMark } from './support/page';

/** Their names put the ruined one first. */
function writeSaves(folder: string) {
  mkdirSync(folder, { recursive: true });
  return Object.entries({ a: NaN, b: 1, c: 1.01 }).map(([name, value]) => {
    const path = join(folder, `${name}.safetensors`);
    writeFileSync(path, bytesOf(safetensors([{ name: 'fc.weight', count: 2, head: [value, 2] }])));
    return path;
  });
}

const list = (page: Page) => page.getByRole('listbox', { name: 'Checkpoints' });
const row = (page: Page, place: number) => list(page).getByRole('option').nth(place);
const names = (page: Page) => list(page).locator('code');
const ruinedAt = async (page: Page) =>
  (await exportReport(page)).findings.find(({ kind }) => kind === 'non-finite').checkpoint;

test('checkpoints move by pointer and by keyboard, the verdict follows and the link keeps it', async ({
  page,
}, info) => {
  const paths = writeSaves(info.outputPath());
  await openPaths(page, paths);
  expect(await ruinedAt(page)).toBe(0);

  await row(page, 0).dragTo(row(page, 1));
  await expect(names(page)).toHaveText(['b', 'a', 'c']);
  await list(page).press('Alt+ArrowDown');
  await expect(names(page)).toHaveText(['b', 'c', 'a']);
  await expect.poll(() => ruinedAt(page)).toBe(2);

  await expect(page).toHaveURL(/move=/);
  await page.reload();
  await drop(page, paths);
  await waitForMark(page, 'scanned');
  await expect(names(page)).toHaveText(['b', 'c', 'a']);
});

test('a checkpoint leaves for a run of its own, and comes back', async ({ page }, info) => {
  await openPaths(page, writeSaves(info.outputPath()));
  const choose = async (name: string) => {
    await page.getByRole('button', { name: 'Move', exact: true }).press('Enter');
    await page.getByRole('button', { name, exact: true }).press('Enter');
  };
  await row(page, 0).click();
  await choose('To a new run');
  await expect(names(page)).toHaveText(['a']);
  expect((await exportReport(page)).checkpoints.map(({ run }) => run)).toEqual(['run', 'run', 'a']);
  await choose('To run run');
  await expect(names(page)).toHaveText(['b', 'c', 'a']);
  await choose('Undo all moves');
  await expect(names(page)).toHaveText(['a', 'b', 'c']);
});
