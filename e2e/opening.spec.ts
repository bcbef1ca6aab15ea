// What happens to the open files as more are dropped, closed, pasted and gone back to.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, type Page } from '@playwright/test';
import { runCommand } from '../test/support/command';
import { entriesOf } from '../test/support/fixtures';
import { sendFile, startHost } from '../test/support/host';
import { drifted, runOf, safetensorsOf, writeFiles } from '../test/support/runs';
import { drop, exportReport, openCase, openPaths, showTab, waitForMark } from './support/page';
import { copied, test } from './support/sharing';

const labels = async (page: Page) => (await exportReport(page)).checkpoints.map((it) => it.label);
const emptyPage = (page: Page) => page.getByRole('heading', { name: /^Drop a checkpoint/ });

async function openExample(page: Page) {
  await page.goto('./');
  await page.getByRole('button', { name: /A run that spiked/ }).click();
  await waitForMark(page, 'scanned');
  await expect(page).toHaveURL(/url=.*#.*tab=/);
}

test('own files replace an example, also after a reload', async ({ page }) => {
  await openExample(page);
  await page.reload();
  await waitForMark(page, 'scanned');
  await drop(page, entriesOf('safetensors-cnn'));
  await expect.poll(() => labels(page)).toHaveLength(1);
  expect(page.url()).not.toContain('url=');
});

test('a file that was mended in place replaces its damaged self', async ({ page, scratch }) => {
  const whole = safetensorsOf({ w: drifted(0) });
  await openPaths(page, writeFiles(scratch, { 'net/model.safetensors': whole.subarray(0, -4) }));
  await drop(page, writeFiles(scratch, { 'net/model.safetensors': whole }));
  await expect.poll(async () => (await exportReport(page)).findings).toEqual([]);
  expect(await labels(page)).toHaveLength(1);
});

test('two files of one name are compared in the order of their arrival', async ({
  page,
  scratch,
}) => {
  const [base, tuned] = ['base', 'tuned'].map((folder, at) => {
    writeFiles(scratch, { [`${folder}/model.safetensors`]: safetensorsOf({ w: drifted(at) }) });
    return join(scratch, folder, 'model.safetensors');
  });
  await openPaths(page, [base]);
  await drop(page, [tuned]);
  await expect.poll(() => labels(page)).toEqual(['model (opened first)', 'model (opened second)']);
  expect((await exportReport(page)).checkpoints.map((it) => it.tensors[0].max)).toEqual([1, 2]);

  // As the first release wrote it.
  await page.evaluate(() => (location.hash = 'v=1&tab=changes&checkpoint=B&against=model'));
  await expect(page).toHaveURL(/checkpoint=B%2Fmodel&against=model/);
});

test('closing one checkpoint of a summary leaves the others', async ({ page, scratch }) => {
  const run = writeFiles(
    scratch,
    runOf([1, 2, 3], (step) => ({ w: drifted(step / 100) })),
  );
  await runCommand('export', ...run, '--out', join(scratch, 'site'));
  await openPaths(page, [join(scratch, 'site', 'summary.ckptscope')]);
  await page.getByRole('button', { name: /^Close .*step_3/ }).click();
  await expect.poll(() => labels(page)).toEqual(['step_1', 'step_2']);
});

test('an address that fails once stays in the link', async ({ page }) => {
  let isDown = true;
  const host = await startHost((asked, response) => {
    response.setHeader('Access-Control-Allow-Origin', '*');
    if (isDown && asked.url.includes('step_2')) response.writeHead(404).end();
    else sendFile(asked, response, readFileSync(entriesOf('safetensors-cnn')[0]));
  });
  await page.goto(`./?url=${host.url}/step_1.safetensors&url=${host.url}/step_2.safetensors`);
  await waitForMark(page, 'scanned');
  expect(await labels(page)).toHaveLength(1);
  isDown = false;
  await page.reload();
  await waitForMark(page, 'scanned');
  expect(await labels(page)).toEqual(['step_1', 'step_2']);
  host.close();
});

test('Back undoes an example, and undoes Close all', async ({ page }) => {
  await openExample(page);
  await page.goBack();
  await expect(emptyPage(page)).toBeVisible();
  await page.goForward();
  await expect(page.getByRole('tree')).toBeVisible();

  await page.getByRole('button', { name: 'Open', exact: true }).click();
  await page.getByText('Close all').click();
  await expect(emptyPage(page)).toBeVisible();
  await page.goBack();
  await expect(page.getByRole('tree')).toBeVisible();
});

test('Back undoes a zoom in the Overview', async ({ page }) => {
  await openCase(page, 'gguf-llama');
  await showTab(page, 'Overview');
  await expect(page).toHaveURL(/tab=overview/);
  await page.waitForTimeout(500);
  await page
    .getByRole('region', { name: 'Modules by size' })
    .getByRole('button', { name: /^blk/ })
    .first()
    .click();
  await expect(page).toHaveURL(/map-zoom/);
  await page.goBack();
  await expect(page).toHaveURL(/tab=overview/);
  await expect(page).not.toHaveURL(/map-zoom/);
});

test('a stray paste changes nothing', async ({ page }) => {
  await openExample(page);
  await showTab(page, 'Table');
  await expect(page).toHaveURL(/tab=table/);
  const link = page.url();
  await page.evaluate(() => {
    const clipboardData = new DataTransfer();
    clipboardData.setData('text/plain', 'see you at lunch');
    document.dispatchEvent(new ClipboardEvent('paste', { clipboardData }));
  });
  await expect(page.getByText(/holds no checkpoint/)).toBeVisible();
  expect(await copied(page, 'link')).toBe(link);
});
