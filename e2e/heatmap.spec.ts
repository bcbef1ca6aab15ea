import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import AxeBuilder from '@axe-core/playwright';
import { expect, test, type Locator, type Page } from '@playwright/test';
import sirv from 'sirv';
import { writeWeights } from '../bench/weights';
import { downloaded, openCase, openPaths, showTab } from './support/page';

const [ROWS, COLUMNS] = [9001, 4099];
const NAN_AT = [6543, 3210] as const;
const OUTLIER_AT = [ROWS - 1, COLUMNS - 1] as const;
const positionOf = ([row, column]: readonly [number, number]) => row * COLUMNS + column;

let folder: string;
test.beforeAll(() => {
  folder = mkdtempSync(join(tmpdir(), 'ckptscope-heatmap-'));
  const planted = { [positionOf(NAN_AT)]: NaN, [positionOf(OUTLIER_AT)]: -7.5 };
  writeWeights(join(folder, 'large.safetensors'), [
    { name: 'table', shape: [ROWS, COLUMNS], planted },
  ]);
  writeWeights(join(folder, 'heads.safetensors'), [
    { name: 'heads', shape: [4, 8, 8], planted: { 0: 1, 1: 2, 8: 3, 9: 6, [3 * 64 + 10]: NaN } },
  ]);
});
test.afterAll(() => rmSync(folder, { recursive: true }));
test.use({ contextOptions: { reducedMotion: 'reduce' } });

const plots = (page: Page) => page.getByRole('application');
const picked = (page: Page) => page.getByRole('status', { name: 'Selection' });
const button = (page: Page, name: string) =>
  page.getByRole('button', { name, exact: true }).first();
const colourBar = (page: Page) => page.getByRole('tabpanel').getByRole('img', { name: /^Colours/ });
const isExact = (plot: Locator) =>
  expect(plot).toHaveAttribute('data-quality', 'exact', { timeout: 60_000 });

const axeFaults = async (page: Page) =>
  (await new AxeBuilder({ page }).include('main').include('aside').analyze()).violations;

async function openTensor(page: Page, file: string) {
  await openPaths(page, [join(folder, file)]);
  await showTab(page, 'Tensor');
  await isExact(plots(page));
}

/** The pixels of the plot that are magenta, as shares of its height and width. */
const magentaIn = (plot: Locator) =>
  plot.evaluate((element: HTMLElement) => {
    const { offsetLeft, offsetTop, offsetWidth: width, offsetHeight: height } = element;
    const context = element.parentElement!.querySelector('canvas')!.getContext('2d')!;
    const { data } = context.getImageData(offsetLeft, offsetTop, width, height);
    const found: [number, number][] = [];
    for (let at = 0; at < width * height; at++) {
      if (data[4 * at]! > 230 && data[4 * at + 1]! < 90 && data[4 * at + 2]! > 200)
        found.push([(Math.floor(at / width) + 0.5) / height, ((at % width) + 0.5) / width]);
    }
    return { found, width, height };
  });

async function goTo(page: Page, index: string) {
  await button(page, 'Find').click();
  await page.getByLabel('Go to index').fill(index);
  await page.keyboard.press('Enter');
}

test('one NaN among 37 million values shows zoomed out, and a jump reads its index', async ({
  page,
}) => {
  await openTensor(page, 'large.safetensors');
  for (const reduction of ['Mean', 'Largest magnitude']) {
    await page.getByLabel('Each pixel shows').selectOption(reduction);
    const { found, width, height } = await magentaIn(plots(page));

    const distances = found.map(([down, across]) =>
      Math.hypot((down - NAN_AT[0] / ROWS) * height, (across - NAN_AT[1] / COLUMNS) * width),
    );
    // Its own pixel, and the ring around it.
    expect(Math.min(...distances)).toBeLessThan(2.5);
    expect(Math.max(...distances)).toBeLessThan(10);
    await expect(page.getByRole('tabpanel').getByText('outlier')).toBeVisible();
  }

  await button(page, 'Next NaN').click();
  await expect(picked(page)).toHaveText('[6543, 3210] NaN', { timeout: 30_000 });
  await expect.poll(async () => (await magentaIn(plots(page))).found.length).toBeGreaterThan(2000);
  await isExact(plots(page));
  await plots(page).hover();
  await expect(page.getByRole('tooltip')).toHaveText('[6543, 3210] NaN');

  await page.keyboard.press('m');
  await expect(picked(page)).toHaveText('[9000, 4098] -7.5', { timeout: 30_000 });
});

test('a rectangle made by keyboard gives its statistics and saves', async ({ page }) => {
  await openTensor(page, 'heads.safetensors');
  await goTo(page, '0, 0, 0');
  await plots(page).press('Shift+ArrowRight');
  await plots(page).press('Shift+ArrowDown');
  await expect(picked(page)).toContainText('[0, 0:2, 0:2]');
  await expect(picked(page)).toContainText('1 … 6');
  await button(page, 'Save').click();
  expect(String(await downloaded(page, () => button(page, 'Selection as CSV').click()))).toBe(
    '1,2\n3,6\n',
  );
  await button(page, 'Save').click();
  const png = await downloaded(page, () => button(page, 'Picture as PNG').click());
  expect(png.toString('latin1', 1, 4)).toBe('PNG');
  expect(await axeFaults(page)).toEqual([]);
});

test('a slider shows one head, a jump goes to another, and a drag selects', async ({ page }) => {
  await openTensor(page, 'heads.safetensors');
  expect((await magentaIn(plots(page))).found).not.toEqual([]);
  const slider = page.getByLabel('Slice of axis 0');
  await slider.fill('1');
  await isExact(plots(page));
  await expect.poll(async () => (await magentaIn(plots(page))).found).toEqual([]);
  await plots(page).hover();
  await page.mouse.down();
  await page.mouse.move(0, 0, { steps: 3 });
  await page.mouse.up();
  await expect(picked(page)).toContainText(/\[1, 0:[45], 0:[45]\].*mean/);
  await button(page, 'Next NaN').click();
  await expect(picked(page)).toHaveText('[3, 1, 2] NaN');
  await expect(slider).toHaveValue('3');
});

test('the range can be typed or brushed', async ({ page }) => {
  await openTensor(page, 'heads.safetensors');
  await button(page, 'Colours').click();
  await page.getByLabel('Range, to').fill('5');
  await page.keyboard.press('Enter');
  await expect(colourBar(page)).toHaveAccessibleName(/to 5$/);
  await button(page, 'Auto').click();
  await page.keyboard.press('Escape');
  // With log counts, the histogram reaches to the outliers.
  await button(page, 'log y').click();
  const { x, y, width } = (await page.getByRole('img', { name: /^Histogram/ }).boundingBox())!;
  await page.mouse.move(x + width / 2, y + 10);
  await page.mouse.down();
  await page.mouse.move(x + width + 5, y + 10, { steps: 3 });
  await page.mouse.up();
  await expect(colourBar(page)).toHaveAccessibleName(/from (2\.9\d*|3) to 6$/);
});

test('a shape and locked colours hold across a run', async ({ page }) => {
  await openCase(page, 'rust-ipfrs-sequence-jump');
  await showTab(page, 'Tensor');
  await page.getByLabel('Shape', { exact: true }).fill('7777×?');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('tabpanel').getByRole('alert')).toContainText(
    'do not divide by 7,777',
  );
  await page.getByLabel('Shape', { exact: true }).fill('2×?');
  await page.keyboard.press('Enter');
  await expect(plots(page)).toHaveAccessibleName(/, 2×\d+\./);
  await isExact(plots(page));
  await button(page, 'Lock the colours across checkpoints').click();
  const colours = await colourBar(page).getAttribute('aria-label');
  const pixels = () =>
    page
      .getByRole('tabpanel')
      .locator('canvas')
      .evaluate((canvas: HTMLCanvasElement) => canvas.toDataURL());
  const before = await pixels();
  await page.keyboard.press('ArrowLeft');
  await expect.poll(pixels).not.toBe(before);
  await expect(plots(page)).toHaveAccessibleName(/, 2×\d+\./);
  await expect(colourBar(page)).toHaveAccessibleName(colours!);
});

test('under Play the colours hold and the picture is never blank', async ({ page }) => {
  await openCase(page, 'run-spike-then-nan');
  await showTab(page, 'Tensor');
  await isExact(plots(page));
  for (let step = 0; step < 12; step++) await plots(page).press('ArrowLeft');
  await isExact(plots(page));
  const watched = await plots(page).evaluateHandle((plot: HTMLElement) => {
    const seen = {
      colours: new Set<string | null>(),
      qualities: new Set<unknown>(),
      pictures: new Set<string>(),
    };
    function look() {
      if (
        ![...document.querySelectorAll('button')].some(({ textContent }) =>
          textContent.includes('Pause'),
        )
      )
        return;
      seen.colours.add(document.querySelector('[role=tabpanel] [aria-label^=Colours]')!.ariaLabel);
      seen.qualities.add(plot.isConnected && plot.dataset.quality);
      seen.pictures.add(plot.parentElement!.querySelector('canvas')!.toDataURL());
    }
    setInterval(look, 20);
    return seen;
  });
  await button(page, 'Play').click();
  await expect
    .poll(() => watched.evaluate(({ pictures }) => pictures.size), { timeout: 30_000 })
    .toBeGreaterThan(6);
  expect(await watched.evaluate(({ colours, qualities }) => [colours.size, ...qualities])).toEqual([
    1,
    'exact',
  ]);
});

test('Compare shows the common part of a resized tensor, with one cursor for all three', async ({
  page,
}) => {
  await openCase(page, 'odd-pair-resized-vocabulary');
  await showTab(page, 'Compare');
  await page.evaluate(() => (location.hash = 'tab=compare&tensor=lm_head.weight'));
  await expect(page.getByText(/this is the part that both have/)).toBeVisible();
  await expect(plots(page)).toHaveCount(3);
  await goTo(page, '1');
  await expect(picked(page)).toContainText(/Before-?\d.*After-?\d.*Difference-?\d/);
  const [before, after, difference] = (
    await picked(page).getByRole('definition').allTextContents()
  ).map(Number);
  expect(difference).toBeCloseTo(after! - before!, 6);
  expect(await axeFaults(page)).toEqual([]);
});

test('a large remote tensor is sampled, and fetched whole only when asked', async ({ page }) => {
  let sentBytes = 0;
  const files = sirv(folder, { dev: true });
  const server = createServer((request, response) => {
    response
      .setHeader('Access-Control-Allow-Origin', '*')
      .setHeader('Access-Control-Expose-Headers', '*');
    const [, from, to] = /(\d+)-(\d+)/.exec(request.headers.range ?? '') ?? [];
    sentBytes += to ? Number(to) - Number(from) + 1 : request.method === 'GET' ? Infinity : 0;
    files(request, response);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  try {
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/large.safetensors`;
    await page.goto(`./?url=${encodeURIComponent(url)}#tab=tensor&tensor=table`);
    await expect(page.getByText('Sampled', { exact: true })).toBeVisible({ timeout: 30_000 });
    expect(sentBytes).toBeGreaterThan(0);
    expect(sentBytes).toBeLessThan(4e6);
    await button(page, 'Fetch 148 MB for the exact picture').click();
    await isExact(plots(page));
    await expect(page.getByText('Sampled', { exact: true })).toBeHidden();
    expect((await magentaIn(plots(page))).found).not.toEqual([]);
    expect(sentBytes).toBeLessThan(153e6);
  } finally {
    server.close().closeAllConnections();
  }
});
