import { expect, test, type Page } from '@playwright/test';
import { entriesOf } from '../test/support/fixtures';
import { safetensorsOf, writeFiles } from '../test/support/runs';
import { openCase, openPaths, showTab } from './support/page';

const LONG = 'base_model.model.language_model.model.layers';

/** Sixty layers, and after them a tensor whose whole name is a part of theirs. */
function openLayers(page: Page) {
  const layers = Array.from({ length: 60 }, (_, at) => [
    `${LONG}.${at}.post_attention_layernorm.weight`,
    [at, 1],
  ]);
  const model = safetensorsOf({ ...Object.fromEntries(layers), weight: [1, 2] });
  return openPaths(page, writeFiles(test.info().outputPath(), { 'model.safetensors': model }));
}

async function search(page: Page, query: string) {
  await page.keyboard.press('Control+k');
  await page.getByRole('combobox', { name: /^Tensors/ }).fill(query);
  return page.getByRole('listbox', { name: 'Results' }).getByRole('option');
}

test('search puts an exact name first, and says how many it leaves out', async ({ page }) => {
  await openLayers(page);
  await expect((await search(page, 'weight')).first()).toHaveText('weight tensor · 2');
  await expect(page.getByRole('dialog')).toContainText('More match: 31 tensors');
});

test('search finds curves and settings by their everyday words', async ({ page }) => {
  await openCase(page, 'run-trainer-gpt2');
  const hits = await search(page, 'learning rate');
  await expect(hits.first()).toContainText(/learning_rate curve/);
  await hits.filter({ hasText: /param_groups\/0\/lr setting/ }).click();
  await expect(page.getByLabel('Search other values')).toHaveValue(/param_groups\/0\/lr$/);
  await expect(page.getByLabel('Search other values')).toBeInViewport();
});

test("the table keeps its names and their layers' numbers in sight, and sorts from the top", async ({
  page,
}) => {
  await page.setViewportSize({ width: 1200, height: 700 });
  await openLayers(page);
  await showTab(page, 'Table');
  const grid = page.getByRole('grid');
  await grid.evaluate((table) => table.scrollTo(table.scrollWidth, 600));
  await grid.getByRole('button', { name: 'L2' }).click();
  const name = grid.getByRole('gridcell', { name: /\.\s?59\./ });
  await expect(name).toBeInViewport({ ratio: 0.9 });
  const [cell, number] = await name.evaluate((element) => {
    const range = document.createRange();
    range.selectNode(element.childNodes[1]);
    return [element, range].map((it) => it.getBoundingClientRect().toJSON());
  });
  expect(number.left).toBeGreaterThanOrEqual(cell.left);
  expect(number.right).toBeLessThanOrEqual(cell.right);
});

test("Lightning's bookkeeping goes by short names", async ({ page }) => {
  await openCase(page, 'fault-lightning-collapse');
  await expect((await search(page, 'best_model_score')).first()).toContainText(
    /^callbacks\/ModelCheckpoint\(\w+\)\/best_model_score/,
  );
});

test('"Show only" does not carry over to another model', async ({ page }) => {
  await openPaths(
    page,
    ['onnx-cnn', 'rust-exec-control-flow-json'].flatMap((name) => entriesOf(name)),
  );
  await showTab(page, 'Graph');
  await (await search(page, '#2')).first().click();
  await page.getByRole('button', { name: 'What feeds it' }).click();
  await expect(page.getByText(/^Only what feeds/)).toBeVisible();
  await page
    .getByRole('listbox', { name: 'Checkpoints' })
    .getByRole('option', { selected: false })
    .first()
    .click();
  await expect(page.getByRole('application', { name: /^Graph/ })).toBeVisible();
  await expect(page.getByText(/^Only what feeds/)).toBeHidden();
});
