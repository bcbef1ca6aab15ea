import { AxeBuilder } from '@axe-core/playwright';
import { expect, test } from '@playwright/test';
import { entriesOf } from '../test/support/fixtures';
import { drop, openCase } from './support/page';

async function expectClean(page, where: string) {
  await expect(page.locator('[data-state=loading]')).toHaveCount(0);
  const { violations } = await new AxeBuilder({ page }).analyze();
  const faults = violations.flatMap(({ id, nodes }) =>
    nodes
      .slice(0, 3)
      .map(({ html, failureSummary }) => `${id}: ${html.slice(0, 160)} ${failureSummary}`),
  );
  expect.soft(faults, where).toEqual([]);
}

/** Between them, these show every view. */
const VIEWS = {
  'run-spike-then-nan': ['Changes', 'Overview', 'Tensor', 'Compare', 'Table'],
  'rust-exec-non-finite': ['Graph'],
  'rust-diff-rich-debug': ['Compile'],
  'rust-delta-manager': ['Lineage'],
  'dcp-rank-missing': ['Devices'],
};

for (const colorScheme of ['light', 'dark'] as const) {
  test.describe(colorScheme, () => {
    test.use({ colorScheme });

    for (const [name, tabs] of Object.entries(VIEWS)) {
      test(`axe finds nothing in ${tabs.join(', ')}`, async ({ page }) => {
        await openCase(page, name);
        for (const tab of tabs) {
          await page.getByRole('tab', { name: tab, exact: true }).click();
          await expectClean(page, tab);
        }
      });
    }

    test('axe finds nothing on the empty page, in an error, in the dialogs or on a phone', async ({
      page,
    }) => {
      await page.goto('./');
      await drop(page, entriesOf('bad-lfs-pointer'));
      await expect(page.getByRole('alert')).toBeVisible();
      await expectClean(page, 'empty page');
      await openCase(page, 'odd-folder-with-clutter');
      for (const command of [
        'Keyboard shortcuts',
        'List all files',
        'Open URL',
        'Share',
        undefined,
      ]) {
        await page.keyboard.press('ControlOrMeta+K');
        await page
          .getByRole('dialog', { name: 'Search' })
          .getByRole('combobox')
          .fill(command ?? 'weight');
        if (command) await page.keyboard.press('Enter');
        await expect(page.getByRole('dialog')).toBeVisible();
        await expectClean(page, command ?? 'Search');
        await page.getByRole('dialog').getByRole('button', { name: 'Close', exact: true }).click();
      }
      await page.setViewportSize({ width: 390, height: 844 });
      await expectClean(page, 'phone');
    });
  });
}

test.describe('on a dense screen', () => {
  test.use({ deviceScaleFactor: 2 });

  test('the canvas of each view has a pixel for each of the screen', async ({ page }) => {
    await openCase(page, 'rust-exec-series');
    for (const tab of ['Graph', 'Tensor', 'Changes']) {
      await page.getByRole('tab', { name: tab, exact: true }).click();
      const canvas = page.getByRole('tabpanel').locator('canvas').first();
      await expect
        .poll(() => canvas.evaluate((element) => element.width / element.clientWidth), tab)
        .toBeCloseTo(2, 1);
    }
  });
});
