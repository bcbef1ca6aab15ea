import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@playwright/test';
import { COMMAND, entriesOf, inputOf } from '../test/support/fixtures';
import { drop, exportReport, openCase, showTab, waitForMark } from './support/page';

const checkpoints = (page) =>
  page.getByRole('listbox', { name: 'Checkpoints' }).getByRole('option');
const tensors = (page) => page.getByRole('tree', { name: 'Tensors' }).getByRole('treeitem');
const chosen = (page, role) => page.getByRole('navigation').getByRole(role, { selected: true });

for (const name of ['rust-exec-series', 'run-trainer-gpt2', 'safetensors-edge-values']) {
  test(`the page's report of ${name} is the command's`, async ({ page }) => {
    await openCase(page, name);
    const printed = execFileSync(process.execPath, [COMMAND, 'report', ...entriesOf(name)], {
      maxBuffer: 2 ** 26,
    });
    expect(await exportReport(page)).toEqual(JSON.parse(printed.toString()));
  });
}

test('the pickers open files and folders, which add up and close one by one', async ({ page }) => {
  await page.goto('./');
  await page.getByLabel('Open files').setInputFiles(entriesOf('safetensors-cnn'));
  await expect(checkpoints(page)).toHaveCount(1);
  await page.getByLabel('Open folder').setInputFiles(inputOf('safetensors-sharded'));
  await expect(checkpoints(page)).toHaveCount(2);
  await page
    .getByRole('navigation')
    .getByRole('button', { name: /^Close / })
    .click();
  await expect(checkpoints(page)).toHaveCount(1);
  await page
    .getByRole('navigation')
    .getByRole('button', { name: /^Close / })
    .click();
  await expect(page.getByText('Drop a checkpoint, or a whole run')).toBeVisible();
});

test('a second file of the same name is compared with the first', async ({ page }) => {
  const folder = inputOf('run-base-vs-finetuned');
  await page.goto('./');
  await page.getByLabel('Open files').setInputFiles({
    name: 'model.safetensors',
    mimeType: '',
    buffer: readFileSync(join(folder, 'base/model.safetensors')),
  });
  await expect(checkpoints(page)).toHaveCount(1);
  await drop(page, [join(folder, 'finetuned/model.safetensors')]);
  await expect(checkpoints(page)).toHaveCount(2);
  const { checkpoints: listed, deltas } = await exportReport(page);
  expect(listed.map(({ files }) => files)).toEqual([['model.safetensors'], ['model.safetensors']]);
  expect(deltas[0].changed.length).toBeGreaterThan(0);
});

test('Debug text opens with Ctrl+V', async ({ page, context }) => {
  await context.grantPermissions(['clipboard-read', 'clipboard-write']);
  await page.goto('./');
  await page.evaluate(
    (text) => navigator.clipboard.writeText(text),
    readFileSync(entriesOf('rust-exec-debug')[0], 'utf8'),
  );
  await page.keyboard.press('ControlOrMeta+V');
  await expect(page.getByRole('tab', { name: 'Graph', selected: true })).toBeVisible();
});

test('bad input is named with its cause, and what is open stays', async ({ page }) => {
  await openCase(page, 'safetensors-cnn');
  await drop(page, entriesOf('rust-placeholder-ckpt'));
  await expect(page.getByRole('alert')).toContainText(/\.ckpt.*placeholder/);
  await expect(checkpoints(page)).toHaveCount(1);
});

test('a folder of symbolic links says why it arrived empty', async ({ page }, info) => {
  const folder = info.outputPath('snapshot');
  mkdirSync(folder, { recursive: true });
  symlinkSync(entriesOf('safetensors-cnn')[0], join(folder, 'model.safetensors'));
  await page.goto('./');
  await drop(page, [folder]);
  await expect(page.getByRole('alert')).toContainText('symbolic links');
});

test("every example opens in one click, and the user's own files replace it", async ({ page }) => {
  await page.goto('./');
  const examples = page
    .getByRole('main')
    .getByRole('button')
    .filter({ has: page.locator('code') });
  await expect(examples).toHaveCount(10);
  for (let index = 0; index < 10; index++) {
    await page.goto('./');
    await examples.nth(index).click();
    await waitForMark(page, 'scanned');
    await expect(page.getByRole('tab', { selected: true })).toBeVisible();
    await expect(page.getByRole('alert')).toHaveCount(0);
  }
  await drop(page, entriesOf('safetensors-cnn'));
  await expect(page.getByRole('tab', { name: 'Overview', selected: true })).toBeVisible();
  await expect(checkpoints(page)).toHaveCount(1);
  await expect(page).not.toHaveURL(/url=/);
});

test('the address holds the view: reload, Back and a fresh context show the same', async ({
  page,
  browser,
}) => {
  await page.goto('./');
  await page.getByRole('button', { name: /ExecutionCheckpoint/ }).click();
  await waitForMark(page, 'scanned');
  await checkpoints(page).nth(2).click();
  await page.keyboard.press('ControlOrMeta+K');
  await page.getByRole('combobox', { name: /Tensors, nodes/ }).fill('#3');
  await page.keyboard.press('Enter');
  await expect(page).toHaveURL(/node=3(&|$)/);
  const view = async (shown) => [
    await chosen(shown, 'option').innerText(),
    await chosen(shown, 'treeitem').innerText(),
  ];
  const before = await view(page);

  const other = await (await browser.newContext()).newPage();
  await other.goto(page.url());
  await expect(other.getByRole('complementary')).toContainText(/Node 3/i);
  expect(await view(other)).toEqual(before);

  await page.reload();
  await waitForMark(page, 'scanned');
  expect(await view(page)).toEqual(before);
  await showTab(page, 'Table');
  await expect(page).toHaveURL(/tab=table/);
  await page.goBack();
  await expect(page.getByRole('tab', { name: 'Graph', selected: true })).toBeVisible();
});

test('unusable parameters of a link are skipped, each with a notice', async ({ page }) => {
  await page.goto('./?url=examples/gguf/tiny-llama.gguf#v=1&tab=table&tensor=gone.weight&sort=%00');
  await expect(page.getByRole('tab', { name: 'Table', selected: true })).toBeVisible();
  await expect(page.getByRole('alert').filter({ hasText: 'gone.weight' })).toBeVisible();
  await expect(page.getByRole('alert').filter({ hasText: '"sort" is damaged' })).toBeVisible();
});

test('the tree, the tabs, the search and the sheet of keys work by keyboard', async ({ page }) => {
  await openCase(page, 'gguf-llama');
  await page.getByLabel('Filter tensors').fill('attn_q');
  await expect(tensors(page).filter({ hasText: 'ffn' })).toHaveCount(0);
  await page.keyboard.press('Tab');
  await page.keyboard.press('End');
  await expect(page).toHaveURL(/tensor=[^&]*attn_q/);
  await page.keyboard.press('3');
  await expect(page.getByRole('tab', { name: 'Tensor', selected: true })).toBeVisible();
  await page.keyboard.press('/');
  await page.getByRole('combobox', { name: /Tensors, nodes/ }).fill('token embd');
  await page.keyboard.press('Enter');
  await expect(page).toHaveURL(/tensor=token_embd/);
  await page.keyboard.press('?');
  await expect(page.getByRole('dialog', { name: 'Keyboard shortcuts' })).toBeVisible();
  await page.keyboard.press('Escape');
  await expect(page.getByRole('dialog')).toHaveCount(0);
});

test('on a phone the lists open over the view, and nothing scrolls sideways', async ({ page }) => {
  await page.setViewportSize({ width: 390, height: 844 });
  await openCase(page, 'run-spike-then-nan');
  await page.getByRole('button', { name: 'Checkpoints, tensors and findings' }).click();
  await checkpoints(page).nth(7).click();
  await expect(page.getByRole('dialog')).toHaveCount(0);
  await expect(page).toHaveURL(/checkpoint=[^&]*epoch_8/);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
});
