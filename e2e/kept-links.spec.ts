import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@playwright/test';
import { FIXTURES } from '../test/support/fixtures';
import { waitForMark } from './support/page';

const links = JSON.parse(readFileSync(join(FIXTURES, 'links-v1.json'), 'utf8'));

for (const { link, tab, shows } of links) {
  test(`a version 1 link to the ${tab} view opens whole`, async ({ page }) => {
    await page.goto(`./${link}`);
    await waitForMark(page, 'scanned');
    await expect(page.getByRole('tab', { name: tab, selected: true })).toBeVisible();
    for (const text of shows) await expect(page.getByRole('main')).toContainText(text);
    await expect(page.getByRole('alert')).toHaveCount(0);
    const paramsOf = (url) => Object.fromEntries(new URLSearchParams(url.split('#')[1]));
    expect(paramsOf(page.url())).toMatchObject(paramsOf(link));
  });
}
