import { readFileSync } from 'node:fs';
import AxeBuilder from '@axe-core/playwright';
import { expect, test, type Page } from '@playwright/test';
import { runOf, writeFiles } from '../test/support/runs';
import {
  downloaded,
  exportReport,
  openCase,
  openPaths,
  showTab,
  waitForMark,
} from './support/page';

const inspector = (page: Page) => page.getByRole('complementary', { name: 'Inspector' });

async function openExample(page: Page) {
  await page.goto('./');
  await page.getByRole('button', { name: 'A language model and its fine-tune' }).click();
  await waitForMark(page, 'scanned');
}

async function goTo(page: Page, name: string) {
  await page.keyboard.press('Control+k');
  await page.getByRole('combobox', { name: /^Tensors/ }).fill(name);
  await page.keyboard.press('Enter');
}

/** All the words in the picture of the graph. */
async function graphText(page: Page) {
  await expect(page.getByRole('application', { name: /^Graph/ })).toHaveAttribute(
    'aria-busy',
    'false',
  );
  await page.getByRole('button', { name: 'Save' }).click();
  const svg = await downloaded(page, () =>
    page.getByRole('button', { name: 'Save as SVG' }).click(),
  );
  return [...svg.toString().matchAll(/>([^<]+)<\/text>/g)].map(([, text]) => text);
}

async function expectAccessible(page: Page) {
  expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);
}

test('the Overview names the model, grids its layers, and bounds its logits', async ({ page }) => {
  await openExample(page);
  await showTab(page, 'Overview');
  await expect(page.getByRole('region', { name: 'Model' })).toContainText(
    /Mixtral.*active.*Layers\s*6.*Width\s*32.*Heads\s*4 2 KV.*Experts\s*4 2 active.*Context\s*64/,
  );
  await page.getByLabel('Statistic of the layers').selectOption('change');
  await page
    .getByRole('button', { name: /layers\.0\.self_attn\.q_proj.* times/ })
    .press('ArrowDown');
  await expect(page.locator(':focus')).toHaveAccessibleName(
    /layers\.0\.self_attn\.k_proj\.weight · 0 /,
  );
  await page.getByLabel('Statistic of the layers').selectOption('logits');
  await expect(page.getByRole('button', { name: /head \d · [\d.]+ · / })).toHaveCount(6 * 4);
  await expectAccessible(page);
  const [base] = (await exportReport(page)).checkpoints;
  expect(base).toMatchObject({ graph: null, model: { family: 'Mixtral', layers: 6 } });
});

test('a fine-tune shows its rank, and the tokens that it moved', async ({ page }) => {
  await openExample(page);
  await showTab(page, 'Changes');
  await goTo(page, 'model.layers.2.self_attn.q_proj.weight');
  await expect(inspector(page)).toContainText('This change is of rank 4');
  await expect(inspector(page).getByRole('button', { name: /^head \d/ })).toHaveCount(4);
  await page.getByRole('button', { name: 'Which tokens moved?' }).click();
  // The fine-tune saw 16 words, so the others stayed where they were.
  await expect(inspector(page)).toContainText(/\d+ of \d+ did not move/);
  await expectAccessible(page);
  const first = inspector(page)
    .getByRole('button', { name: /^[a-z]+ \d+ [\d.]+$/ })
    .first();
  const [word, row] = (await first.innerText()).split(/\s+/);
  const { model } = JSON.parse(readFileSync('public/examples/model/base/tokenizer.json', 'utf8'));
  expect(model.vocab[word]).toBe(Number(row));
  await first.click();
  await expect(page.getByRole('status', { name: 'Selection' })).toContainText(`${word}[${row}, 0]`);
});

test('a known family is drawn with its flow, and its like layers folded', async ({ page }) => {
  await openExample(page);
  await showTab(page, 'Graph');
  expect(await graphText(page)).toEqual(
    expect.arrayContaining(['embed_tokens', 'q_proj', 'Attention', 'Route', 'Add', 'lm_head']),
  );
  await expect(page.getByLabel('Colour by')).toHaveValue('change');
  await expect(page.getByText('The edges between them are not known')).toBeHidden();
  await expectAccessible(page);
});

test('another model has no edges, and NaN spreads through it along the run', async ({ page }) => {
  const run = runOf([1, 2, 3], (step) => ({
    'first.weight': [step > 2 ? NaN : step, 1],
    'second.weight': [step > 1 ? NaN : step, 1],
  }));
  await openPaths(page, writeFiles(test.info().outputPath(), run));
  await showTab(page, 'Graph');
  await expect(page.getByText('The edges between them are not known')).toBeVisible();
  const counts = [];
  for (const key of ['Home', 'ArrowRight', 'ArrowRight']) {
    await page.getByRole('slider', { name: 'Checkpoint', exact: true }).press(key);
    counts.push((await graphText(page)).filter((text) => text === 'NaN').length);
  }
  expect(counts).toEqual([0, 1, 2]);
});

test('the parts in a missing shard are drawn as missing', async ({ page }) => {
  await openCase(page, 'safetensors-shard-missing');
  await showTab(page, 'Graph');
  expect((await graphText(page)).join()).toContain('missing');
});

test('a folded row tells of an expert that stands still', async ({ page }) => {
  const weightsAt = (step: number) =>
    Object.fromEntries(
      Array.from({ length: 96 }, (_, at) => [
        `layers.${at >> 3}.experts.${at % 8}.weight`,
        [1, at === 58 ? 1 : step],
      ]),
    );
  await openPaths(page, writeFiles(test.info().outputPath(), runOf([1, 2], weightsAt)));
  await showTab(page, 'Changes');
  await goTo(page, 'layers.7.experts.0.weight');
  const matrix = page.getByRole('application', { name: /^Changes/ });
  await expect(matrix.getByRole('status')).toContainText('1 expert still');
  await inspector(page).getByRole('button', { name: 'Least' }).click();
  await expect(
    inspector(page)
      .getByRole('button', { name: /^expert/ })
      .first(),
  ).toContainText('expert 2');
});

test('against its original, a quantised model is coloured by its error', async ({ page }) => {
  await openCase(page, 'run-f32-vs-bf16');
  await showTab(page, 'Graph');
  await page.getByLabel('Colour by').selectOption('quantisation');
  await expect(page.getByRole('list', { name: 'Legend', exact: true })).toContainText(
    /relative error 0\.00/,
  );
});
