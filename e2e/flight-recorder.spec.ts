import AxeBuilder from '@axe-core/playwright';
import { expect, test } from '@playwright/test';
import { openCase } from './support/page';

test("a watched run shows its recordings on its timeline, and its layers' curves", async ({
  page,
}) => {
  await openCase(page, 'flight-recorder-v1');
  await expect(page.getByText('NaN begins at sqrt.').first()).toBeVisible();
  const timeline = page.getByRole('region', { name: 'Timeline' });
  await expect(timeline.getByRole('slider', { name: /^Checkpoint/ })).toHaveCount(1);
  await expect(timeline.getByRole('button', { name: /step 27/, pressed: true })).toBeVisible();

  await timeline.getByRole('button', { name: 'Recording of step 15: loss spike' }).click();
  await expect(timeline.getByRole('heading')).toHaveText(/step 15/i);
  await expect(page.getByRole('tab', { name: 'Graph', selected: true })).toBeVisible();

  await timeline.getByLabel('Measure by layer').selectOption('Largest activation');
  const chart = timeline.getByRole('slider', { name: 'Largest activation, by layer' });
  await chart.press('ArrowUp');
  await expect(chart).toHaveAttribute('aria-valuetext', /^0 at step 15: \d/);
  await chart.press('ArrowDown');
  await expect(chart).toHaveAttribute('aria-valuetext', /^2 at step 15: \d/);
  const { violations } = await new AxeBuilder({ page }).include('[aria-label=Timeline]').analyze();
  expect(violations).toEqual([]);

  await page.getByRole('tab', { name: 'Changes' }).click();
  await page.getByRole('button', { name: /^Go to the run’s checkpoint/ }).press('Enter');
  await expect(page.getByText('Nothing to compare')).toBeHidden();
});
