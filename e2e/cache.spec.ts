import { mkdirSync, readFileSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, type Page } from '@playwright/test';
import { MiB, transformer, writeWeights } from '../bench/weights';
import { CACHE_FORMAT } from '../src/engine/cache/shelf';
import { sendFile, startHost } from '../test/support/host';
import { exportReport, openPaths, waitForMark } from './support/page';

const verdict = (page: Page) => page.getByRole('region', { name: 'Verdict' });
const wasRecalled = (page: Page) =>
  page.evaluate(() => performance.getEntriesByName('ckptscope:recalled').length > 0);

/** Always of one size and date. */
function write(step: number, { values = step, planted = {}, mebibytes = 5 } = {}) {
  const folder = test.info().outputPath('run');
  const path = join(folder, `step_${step}.safetensors`);
  const [first, ...others] = transformer(mebibytes * MiB, 'F32', 128);
  mkdirSync(folder, { recursive: true });
  writeWeights(path, [{ ...first!, planted }, ...others], 'F32', values);
  utimesSync(path, 1000, 1000);
  return { folder, path };
}

/** How many checkpoints the cache holds. */
const kept = (page: Page, { damaging = false } = {}) =>
  page.evaluate(
    async ([name, isDamaging]) => {
      const done = (request) =>
        new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
      const database = await done(indexedDB.open(name));
      const store = database.transaction('files', 'readwrite').objectStore('files');
      const folders = await done(store.getAllKeys());
      for (const folder of isDamaging ? folders : []) {
        const files = await done(store.get(folder));
        files[0][200] ^= 1;
        await done(store.put(files, folder));
      }
      database.close();
      return folders.length;
    },
    [`ckptscope-${CACHE_FORMAT}`, damaging],
  );

async function scannedRun(page: Page) {
  write(1);
  const { folder } = write(2);
  await openPaths(page, [folder]);
  expect(await wasRecalled(page)).toBe(false);
  await expect.poll(() => kept(page)).toBe(2);
  return folder;
}

/** Every state of the verdict that the page draws from now on. */
async function recordVerdicts(page: Page) {
  await page.addInitScript(() => {
    window.verdicts = [];
    new MutationObserver(() => {
      const card = document.querySelector('[aria-label=Verdict]');
      if (card) window.verdicts.push(`${card.dataset.severity} ${card.textContent}`);
    }).observe(document, { subtree: true, childList: true, characterData: true });
  });
  return (): Promise<string[]> => page.evaluate(() => window.verdicts);
}

test('a dropped run is recalled in another tab, confirmed, and cleared on request', async ({
  page,
  context,
}) => {
  const folder = await scannedRun(page);
  const report = await exportReport(page);
  const other = await context.newPage();
  await openPaths(other, [folder]);
  expect(await wasRecalled(other)).toBe(true);
  await expect(verdict(other)).not.toContainText('unconfirmed');
  expect(await exportReport(other)).toEqual(report);

  write(3);
  await Promise.all([page, other].map((tab) => openPaths(tab, [folder])));
  await expect.poll(() => kept(page)).toBe(3);
  expect(await exportReport(other)).toEqual(await exportReport(page));

  await page.getByRole('button', { name: 'Open', exact: true }).click();
  await page.getByRole('button', { name: 'Clear the cache' }).click();
  await expect(page.getByText(/cache is cleared. It held [\d.]+ kB/)).toBeVisible();
  await openPaths(page, [folder]);
  expect(await wasRecalled(page)).toBe(false);
});

test('a file with four other bytes and its old date never gets the old verdict as its own', async ({
  page,
}) => {
  const folder = await scannedRun(page);
  write(2, { planted: { 9: NaN } });
  const verdicts = await recordVerdicts(page);
  await openPaths(page, [folder]);
  await expect(verdict(page)).toHaveAttribute('data-severity', 'error');
  await expect(verdict(page)).toContainText('NaN');
  const unmarked = (await verdicts()).filter((it) => !/provisional|unconfirmed/.test(it));
  expect(unmarked.filter((it) => !it.startsWith('error'))).toEqual([]);

  // The cache now holds the new file's measurements.
  await expect.poll(() => kept(page)).toBe(2);
  await openPaths(page, [folder]);
  expect(await wasRecalled(page)).toBe(true);
  expect(
    (await verdicts()).filter((it) => it.startsWith('healthy') && /unconfirmed/.test(it)),
  ).toEqual([]);
});

test('other weights under the same name, size and date are not recalled at all', async ({
  page,
}) => {
  await openPaths(page, [write(1).path]);
  await expect.poll(() => kept(page)).toBe(1);
  await openPaths(page, [write(1, { values: 7 }).path]);
  expect(await wasRecalled(page)).toBe(false);
});

test('a damaged entry is measured again', async ({ page }) => {
  const folder = await scannedRun(page);
  const report = await exportReport(page);
  await kept(page, { damaging: true });
  await openPaths(page, [folder]);
  expect(await wasRecalled(page)).toBe(false);
  expect(await exportReport(page)).toEqual(report);
});

test('a remote file is recalled by its ETag without a scan, and read again on request', async ({
  page,
}) => {
  const bytesOf = (planted = {}) => readFileSync(write(1, { planted, mebibytes: 40 }).path);
  let file = { bytes: bytesOf(), etag: '"1"' };
  const host = await startHost((request, response) => {
    response.setHeader('Access-Control-Allow-Origin', '*');
    response.setHeader('Access-Control-Expose-Headers', 'Content-Range, ETag');
    sendFile(request, response, file.bytes, file);
  });
  const open = () => page.goto(`./?url=${host.url}/model.safetensors`);
  const consent = page.getByRole('button', { name: /Fetch and scan/ });
  try {
    await open();
    await consent.click();
    await expect.poll(() => kept(page)).toBe(1);
    await waitForMark(page, 'scanned');
    await page.waitForTimeout(500);

    // A host may keep the tag of a file that it has changed.
    file = { ...file, bytes: bytesOf({ 500_000: NaN }) };
    host.requests.length = 0;
    await open();
    await waitForMark(page, 'scanned');
    await expect(page.getByText('Recalled from this browser')).toBeVisible();
    // Only the header, and the first tensor for its heatmap.
    expect(host.requests.filter(({ range }) => Number(range.split('-')[1]) > 6 * MiB)).toEqual([]);
    await page.getByRole('button', { name: 'Read again' }).click();
    await expect(verdict(page)).toHaveAttribute('data-severity', 'error');
    await expect(page.getByText(/MB fetched$/)).toBeVisible();

    file = { bytes: bytesOf(), etag: '"2"' };
    await open();
    await expect(consent).toBeVisible();
    await expect(page.getByText('Recalled from this browser')).toBeHidden();
  } finally {
    host.close();
  }
});
