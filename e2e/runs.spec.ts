import AxeBuilder from '@axe-core/playwright';
import { expect, test, type Page } from '@playwright/test';
import { inputOf } from '../test/support/fixtures';
import { exportReport, openCase, openPaths } from './support/page';
import { drifted, runOf, safetensorsOf, writeFiles } from '../test/support/runs';

const verdict = (page: Page) => page.getByRole('region', { name: 'Verdict' });
const matrix = (page: Page) => page.getByRole('application', { name: /^Changes/ });
/** The selected cell, in words. */
const cell = (page: Page) => matrix(page).getByRole('status');
const slider = (page: Page, name = 'Checkpoint') => page.getByRole('slider', { name, exact: true });
const inspector = (page: Page) => page.getByRole('complementary', { name: 'Inspector' });

const expectStep = (page: Page, step: number) =>
  expect(slider(page)).toHaveAttribute('aria-valuetext', new RegExp(`^step ${step}\\b`));

/** Drags across an element, between two shares of its width. */
async function dragAcross(page: Page, element, from: number, to: number) {
  const { x, y, width, height } = await element.boundingBox();
  await page.mouse.move(x + from * width, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + to * width, y + height / 2, { steps: 4 });
  await page.mouse.up();
}

test('a spoiled run names its last good checkpoints with no click', async ({ page }) => {
  await openCase(page, 'run-spike-then-nan');
  await expect(verdict(page)).toContainText('Go back to step 116 (epoch_4).');
  await expect(cell(page)).toContainText('step 116 → 145');
  await expect(inspector(page).getByRole('img', { name: /^Heatmap/ })).toBeVisible();
  await expect(
    inspector(page).getByRole('img', { name: /^The norm through the run/ }),
  ).toBeVisible();
  for (const colorScheme of ['light', 'dark'] as const) {
    await page.emulateMedia({ colorScheme });
    const axe = new AxeBuilder({ page }).include('main, aside, [aria-label=Timeline]');
    expect((await axe.analyze()).violations).toEqual([]);
  }
  await verdict(page).getByRole('button', { name: 'step 290' }).first().click();
  await expect(cell(page)).toContainText('step 261 → 290, NaN');
});

test('a sound run gets a healthy verdict and no findings', async ({ page }) => {
  await openCase(page, 'run-healthy');
  await expect(verdict(page)).toContainText('This run looks healthy');
  expect((await exportReport(page)).findings).toEqual([]);
});

test("a Trainer's run shows its frozen tensor, and folds by keyboard", async ({ page }) => {
  await openCase(page, 'run-trainer-gpt2');
  await expect(verdict(page)).toContainText(/frozen.*transformer\.wte\.weight/);
  await expect(cell(page)).toHaveText('transformer.wte.weight, step 95 → 100, unchanged');
  await matrix(page).press('ArrowDown');
  await expect(cell(page)).toContainText('transformer.wpe.weight');
  await matrix(page).press('ArrowDown');
  await expect(cell(page)).toHaveText('h.0: 12 tensors, unfolded');
  await matrix(page).press('Enter');
  await expect(cell(page)).toContainText('h.0: 12 tensors, folded');
});

test('a click on a cell opens that difference, and a link keeps the comparison', async ({
  page,
}) => {
  await openCase(page, 'run-spike-then-nan');
  const { width } = await matrix(page).boundingBox();
  await matrix(page).click({ position: { x: width - 45, y: 12 } });
  await expect(cell(page)).toHaveText('model/fc1.weight, step 319 → 348, NaN');
  await slider(page).press('Home');
  await inspector(page).getByRole('button', { name: 'Pin' }).click();
  await slider(page).press('ArrowRight');
  await slider(page).press('ArrowRight');
  await expect(cell(page)).toContainText(/step 29 → 87, relative L2 0\.00\d/);
  await expect(page).toHaveURL(/against=/);
});

test('the timeline scrubs, steps, brushes and plays', async ({ page }) => {
  await openCase(page, 'run-spike-then-nan');
  await dragAcross(page, slider(page), 0.5, 0.01);
  await expectStep(page, 29);
  await page.getByRole('button', { name: 'Next checkpoint' }).click();
  await page.keyboard.press('ArrowRight');
  await expectStep(page, 87);

  await dragAcross(page, page.getByRole('img', { name: 'Axis of steps' }), 0.42, 0.66);
  await expectStep(page, 174);
  await page.getByRole('button', { name: 'Play' }).click();
  await expectStep(page, 232);
  await expect(page.getByRole('button', { name: 'Play' })).toBeVisible();
  await expectStep(page, 232);
  await page.getByRole('button', { name: 'Show all steps' }).click();
  await expect(page).not.toHaveURL(/steps=/);
});

test('a tolerance separates rounding from change', async ({ page }) => {
  await openCase(page, 'run-f32-vs-bf16');
  await expect(inspector(page)).toContainText('10 changed');
  await page.getByLabel('Tolerance', { exact: true }).selectOption('0.004');
  await expect(inspector(page)).toContainText('10 within tolerance, 1 identical');
});

test('a tensor that grew is compared over its overlap', async ({ page }) => {
  await openPaths(
    page,
    writeFiles(
      test.info().outputPath(),
      runOf([1, 2], (step) => ({ w: step === 1 ? [2, 2] : [3, 3, 100] })),
    ),
  );
  await expect(inspector(page)).toContainText(/part that both have.*relative L2\s*0\.5/);
});

test('wrappers are seen through, and a rename rule pairs the rest', async ({ page }) => {
  const files = {
    'step_1.safetensors': safetensorsOf({ head: drifted(0), 'encoder.w': drifted(0) }),
    'step_2.safetensors': safetensorsOf({
      'module.head': drifted(0),
      'module.backbone.w': drifted(0.25),
    }),
  };
  await openPaths(page, writeFiles(test.info().outputPath(), files));
  await expect(page.getByText('Paired through module.', { exact: true })).toBeVisible();
  await expect(page.getByRole('list', { name: 'Removed (missing keys)' })).toContainText(
    'encoder.w',
  );
  await page.getByRole('button', { name: 'Rename' }).click();
  await page.getByRole('button', { name: 'Add rule' }).click();
  await expect(page.getByRole('list', { name: 'Changed' })).toHaveText(
    'module.backbone.wscaled by 1.25 · 0.25',
  );
  const button = await page.getByRole('button', { name: '1 rename rule' }).boundingBox();
  expect((await page.locator(':popover-open').boundingBox()).x).toBeCloseTo(button.x, 0);
});

test('two runs have a lane each, and compare at equal steps', async ({ page }) => {
  const steps = [10, 20, 30, 40, 50, 60];
  const files = {
    ...runOf(steps, (step) => ({ w: drifted(step / 1e4 + Number(step >= 50)) }), 'failed'),
    ...runOf(steps, (step) => ({ w: drifted(step / 1e4) }), 'good'),
  };
  await openPaths(page, writeFiles(test.info().outputPath(), files));
  await expect(slider(page, 'Checkpoint of good')).toBeVisible();
  await expect(verdict(page)).toContainText('It parts from good at step 50');
  await verdict(page).locator('p', { hasText: 'It parts' }).getByRole('button').first().click();
  await expect(cell(page)).toHaveText('w, good → failed, step 50, relative L2 1');
  await slider(page, 'Checkpoint of failed').press('ArrowLeft');
  await expect(cell(page)).toHaveText('w, good → failed, step 40, unchanged');
});

test('a long verdict folds only in a low window', async ({ page }) => {
  await page.setViewportSize({ width: 1000, height: 2000 });
  await openPaths(page, [inputOf('run-spike-then-nan'), inputOf('run-healthy')]);
  const more = verdict(page).getByRole('button', { name: 'More', exact: true });
  const last = verdict(page).getByText('This run looks healthy');
  await expect(last).toBeInViewport();
  await expect(more).toBeHidden();
  await page.setViewportSize({ width: 1000, height: 640 });
  await expect(last).toBeHidden();
  await more.click();
  await expect(last).toBeInViewport();
});

test('two checkpoints without steps can be swapped', async ({ page }, info) => {
  const paths = writeFiles(info.outputPath(), {
    'a.safetensors': safetensorsOf({ w: [2, 2], still: [1, 2] }),
    'b.safetensors': safetensorsOf({ w: [1, 1], still: [1, 2] }),
  });
  await openPaths(page, paths);
  await expect(cell(page)).toContainText('a → b');
  await page.getByRole('button', { name: 'Swap' }).click();
  await expect(cell(page)).toContainText('b → a');
  await expect(inspector(page)).toContainText('The relative L2 of the weights is 0.535.');
  await matrix(page).press('Home');
  await expect(inspector(page)).toContainText('No value changed.');
});

test('the selected row of Changes stays in sight when the window shrinks', async ({ page }) => {
  await openCase(page, 'run-spike-then-nan');
  await expect(cell(page)).toContainText('fc1.weight');
  for (let row = 0; row < 5; row++) await matrix(page).press('ArrowDown');
  await expect(cell(page)).not.toContainText('fc1.weight');
  await page.setViewportSize({ width: 1100, height: 560 });
  await expect.poll(() => matrix(page).evaluate(({ scrollTop }) => scrollTop)).toBeGreaterThan(0);
});
