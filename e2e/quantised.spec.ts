import { expect, test } from '@playwright/test';
import { inputOf } from '../test/support/fixtures';
import { drop, waitForMark } from './support/page';

test('a quantised weight is drawn dequantised, and leads to its stored parts', async ({ page }) => {
  await page.goto('./');
  await drop(page, [inputOf('quant-gptq')]);
  await waitForMark(page, 'scanned');
  await page.evaluate(() => {
    const params = new URLSearchParams(location.hash.slice(1));
    params.set('tab', 'tensor');
    params.set('tensor', 'model.layers.0.mlp.down_proj.weight');
    location.hash = params.toString();
  });
  await waitForMark(page, 'heatmap-exact');
  await expect(page.getByText('int4 · 64×160')).toBeVisible();
  await expect(page.getByText('Quantised with GPTQ')).toBeVisible();
  await page.getByRole('button', { name: 'scales', exact: true }).click();
  await expect(page.getByText('A stored part of')).toBeVisible();
  await expect(page.getByText('f16 · 5×64')).toBeVisible();
});

for (const [name, words] of [
  ['whole-crc-torch', 'fc2.weight'],
  ['whole-sha256sums-wrong', 'the SHA-256 that SHA256SUMS lists'],
] as const) {
  test(`the page finds the bad checksum of ${name}`, async ({ page }) => {
    await page.goto('./');
    await drop(page, [inputOf(name)]);
    const verdict = page.getByRole('region', { name: 'Verdict' });
    await expect(verdict).toContainText('A checksum fails');
    await expect(verdict).toContainText(words);
  });
}
