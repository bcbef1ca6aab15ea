import AxeBuilder from '@axe-core/playwright';
import { expect, test, type Page } from '@playwright/test';
import { runOf, writeFiles } from '../test/support/runs';
import { openCase, openPaths } from './support/page';

const SPIKE = 12_345;
const timeline = (page: Page) => page.getByRole('region', { name: 'Timeline' });
const curve = (page: Page, name: string) => page.getByRole('slider', { name: `Curve of ${name}` });

/** The log runs on to step 20,000, far past the last checkpoint. */
function openRun(page: Page, steps: number[]) {
  const rows = Array.from({ length: 20_000 }, (_, at) => {
    const step = at + 1;
    const evaluated = step % 1000 === 0 ? 1 + Math.abs(step - 2000) / 1e5 : '';
    return [step, 1 + 1 / step, evaluated, 0.001, step === SPIKE ? 77 : 1, step * 8].join();
  });
  const log = Buffer.from(['step,loss,val_loss,lr,grad_norm,tokens', ...rows].join('\n'));
  const files = { ...runOf(steps, (step) => ({ w: [step, 1, 2] })), 'metrics.csv': log };
  return openPaths(page, writeFiles(test.info().outputPath(), files));
}

test('the usual curves show, and a spike of one step past the last checkpoint can be read', async ({
  page,
}) => {
  await openRun(page, [1000, 2000, 3000]);
  await expect(timeline(page)).toContainText(/loss\s*1val_loss\s*1\.01/);
  await expect(curve(page, 'lr')).toHaveAttribute('aria-valuetext', 'step 3,000: 0.001');
  await expect(curve(page, 'tokens')).toBeHidden();
  const { width } = await curve(page, 'grad_norm').boundingBox();
  await curve(page, 'grad_norm').click({
    position: { x: 54 + ((width - 108) * SPIKE) / 20_000, y: 6 },
  });
  await expect(curve(page, 'grad_norm')).toHaveAttribute('aria-valuetext', 'step 12,345: 77');
  await page.keyboard.press('ArrowRight');
  await expect(page).toHaveURL(/series=grad_norm&step=12346/);

  const checkpoint = page.getByRole('slider', { name: 'Checkpoint', exact: true });
  await checkpoint.press('ArrowLeft');
  await expect(checkpoint).toHaveAttribute('aria-valuetext', /2,000; the best .* lowest val_loss/);
  const axe = new AxeBuilder({ page }).include('[aria-label=Timeline]');
  expect((await axe.analyze()).violations).toEqual([]);
});

test('one checkpoint has its curves too, and the link keeps what was chosen', async ({ page }) => {
  await openRun(page, [3000]);
  await page.getByRole('button', { name: 'Curves' }).click();
  await page.getByRole('checkbox', { name: 'tokens' }).check();
  await page.getByRole('checkbox', { name: 'lr' }).uncheck();
  await page.getByRole('combobox', { name: 'Smoothing' }).selectOption('0.9');
  await page.getByRole('button', { name: 'Log', exact: true }).click();
  await expect(curve(page, 'tokens')).toHaveAttribute('aria-valuetext', /24000, smoothed 239\d\d/);
  await expect(curve(page, 'lr')).toBeHidden();
  await expect(page).toHaveURL(/curves=.*tokens.*smoothing=0.9&curveScale=log/);
});

test('a link to a step of a curve shows that curve and marks it', async ({ page }) => {
  await openRun(page, [1000, 2000]);
  await page.evaluate(() => (location.hash = 'v=1&series=tokens&step=500'));
  await expect(curve(page, 'tokens')).toHaveAttribute('aria-valuetext', 'step 500: 4000');
  await page.getByRole('button', { name: 'at step 500' }).click();
  await expect(curve(page, 'tokens')).toBeHidden();
});

test('the zeros that a Trainer logs for NaN are drawn as NaN', async ({ page }) => {
  await openCase(page, 'fault-trainer-nan-logged-as-zero');
  await expect(page.getByRole('list', { name: 'Legend of the timeline' })).toContainText(
    /loss\s*NaN/,
  );
});

test('two runs share a row for the learning rate, whatever each calls it', async ({ page }) => {
  const files = ['lr', 'train/learning_rate'].map((name, at) => ({
    ...runOf([1, 2], (step) => ({ w: [step, at] }), `run${at}`),
    [`run${at}/log.csv`]: Buffer.from(`step,${name}\n1,0.1\n2,0.2\n`),
  }));
  await openPaths(page, writeFiles(test.info().outputPath(), Object.assign({}, ...files)));
  await expect(page.getByRole('slider', { name: /^Curve of/ })).toHaveCount(1);
});
