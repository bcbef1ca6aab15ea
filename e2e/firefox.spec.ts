// Playwright cannot drive a stock Firefox, so this one test uses Puppeteer.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@playwright/test';
import { launch } from 'puppeteer-core';
import { findProgram } from '../test/support/chromium';
import { COMMAND, inputOf } from '../test/support/fixtures';

const firefox = process.env.FIREFOX ?? findProgram('firefox-esr', 'firefox');

let browser;
test.afterEach(() => browser?.close());

test('the main job works in Firefox', async ({ baseURL }, info) => {
  test.skip(!firefox, 'Firefox is not installed.');
  const downloads = info.outputPath();
  const extraPrefsFirefox = { 'browser.download.folderList': 2, 'browser.download.dir': downloads };
  browser = await launch({
    browser: 'firefox',
    executablePath: firefox,
    extraPrefsFirefox,
    defaultViewport: { width: 1440, height: 900 },
  });
  const page = await browser.newPage();
  page.setDefaultTimeout(60_000);
  const faults = [];
  page.on('pageerror', (error) => faults.push(error));
  const marked = (name) =>
    page.waitForFunction(
      (mark) => performance.getEntriesByName(mark).length > 0,
      {},
      `ckptscope:${name}`,
    );
  const press = (text) => page.locator(`::-p-xpath(//button[normalize-space()="${text}"])`).click();
  const graph = () => page.$eval('[role=tabpanel] canvas', (canvas) => canvas.toDataURL());

  await page.goto(baseURL);
  const folder = join(inputOf('rust-exec-series'), 'checkpoints');
  const files = readdirSync(folder).map((name) => join(folder, name));
  await (await page.waitForSelector('input[aria-label="Open files"]')).uploadFile(...files);
  await marked('scanned');
  await marked('graph-drawn');
  const atTheEnd = await graph();
  await page.keyboard.press('ArrowLeft');
  await expect.poll(graph).not.toBe(atTheEnd);
  await page.keyboard.press('ArrowRight');
  await press('Tensor');
  await marked('heatmap-drawn');
  await page.screenshot({ path: info.outputPath('tensor.png') });

  await press('Export report');
  const saved = join(downloads, 'ckptscope-report.json');
  const printed = JSON.parse(
    execFileSync(process.execPath, [COMMAND, 'report', ...files]).toString(),
  );
  await expect(() => expect(JSON.parse(readFileSync(saved, 'utf8'))).toEqual(printed)).toPass({
    timeout: 20_000,
  });

  await page.goto(baseURL);
  await page.locator('::-p-text(A run that spiked)').click();
  await marked('scanned');
  await expect
    .poll(() => page.$eval('[aria-label=Verdict]', (card) => card.textContent))
    .toMatch(/Go back to step 116.*NaN first appears at step 290/);
  expect(faults).toEqual([]);
});
