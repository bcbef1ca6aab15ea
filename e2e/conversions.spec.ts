import { join } from 'node:path';
import { expect, test } from '@playwright/test';
import { FIXTURES } from '../test/support/fixtures';
import { safetensors, writeSparse } from '../test/support/writers';
import { openCase, openPaths, showTab } from './support/page';

const at = (name: string) => join(FIXTURES, 'conversions', name);

const changed = (page) => page.getByRole('list', { name: 'Changed' });

test('a conversion pairs with its original, and differs by rounding', async ({ page }) => {
  await openPaths(page, [at('llama'), at('llama.gguf')]);
  await expect(page.getByText(/only by rounding f32 to f16/).first()).toBeVisible();
  await expect(page.getByText('unexpected key')).toHaveCount(0);
  await page.evaluate(() => (location.hash = 'tab=changes&tensor=blk.0.attn_q.weight'));
  await expect(page.getByText('No value moved further than rounding')).toBeVisible();
});

test('each difference is named by its relation', async ({ page }) => {
  await openCase(page, 'convert-relations');
  await showTab(page, 'Changes');
  await expect(changed(page).getByText('transposed')).toHaveCount(2);
  await expect(changed(page).getByText('scaled by 0.3536')).toBeVisible();
  await changed(page).getByText('rows permuted').click();
  await expect(page.getByText('It holds the same rows in another order.')).toBeVisible();
  await changed(page).getByText('transposed').first().click();
  await showTab(page, 'Compare');
  await expect(page.getByText('transposed back')).toBeVisible();
});

test('an adapter beside its base shows what it changes', async ({ page }) => {
  await openPaths(page, [at('llama'), at('saved-modules')]);
  await showTab(page, 'Changes');
  await expect(changed(page).getByRole('listitem')).toHaveCount(3);
  await changed(page).getByText('v_proj').click();
  await expect(page.getByRole('heading', { name: 'Difference' })).toBeVisible();
  await showTab(page, 'Compare');
  await expect(page.getByText('after − before')).toBeVisible();
});

test('an adapter alone leads from a factor to B·A', async ({ page }) => {
  await openPaths(page, [at('adalora')]);
  const factor = 'base_model.model.model.layers.0.self_attn.k_proj.lora_A';
  await page.evaluate((name) => (location.hash = `tab=tensor&tensor=${name}`), factor);
  await page.getByRole('button', { name: 'B·A' }).click();
  await expect(page.getByText('f32 · 16×32')).toBeVisible();
});

test('tied weights count once', async ({ page }) => {
  await openCase(page, 'torch-tied-weights');
  await showTab(page, 'Overview');
  await expect(page.getByRole('button', { name: /tied to/ })).toBeVisible();
  await page.getByRole('button', { name: /tied to/ }).click();
  await expect(page.getByText('Tied to lm_head.weight')).toBeVisible();
});

test('suggested rules pair all names, on either side of a swap', async ({ page }, info) => {
  const paths = [
    ['encoder.w', 'norm.gamma'],
    ['backbone.w', 'norm.weight'],
  ].map((names, side) => {
    const path = info.outputPath(`${'ab'[side]}.safetensors`);
    writeSparse(
      path,
      safetensors(names.map((name, place) => ({ name, count: 2 + place, head: [1 + side] }))),
    );
    return path;
  });
  await openPaths(page, paths);
  await showTab(page, 'Changes');
  for (const [opener, count] of [
    ['Rename', 1],
    ['1 rename rule', 2],
  ] as const) {
    await page.getByRole('button', { name: 'Swap' }).click();
    await page.getByRole('button', { name: opener, exact: true }).click();
    await page.getByRole('button', { name: 'Add rule' }).click();
    await expect(changed(page).getByRole('listitem')).toHaveCount(count);
    await page.keyboard.press('Escape');
  }
  await expect(page.getByText('unexpected key')).toHaveCount(0);
});
