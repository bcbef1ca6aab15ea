import { readFile } from 'node:fs/promises';
import { expect, test, type Page } from '@playwright/test';
import { runOf, writeFiles } from '../test/support/runs';
import { openCase, openPaths, showTab } from './support/page';

test.use({ contextOptions: { reducedMotion: 'reduce' } });

const button = (page: Page, name: string) =>
  page.getByRole('button', { name, exact: true }).first();
const picked = (page: Page) => page.getByRole('status', { name: 'Selection' });
const colourBar = (page: Page) => page.getByRole('tabpanel').getByRole('img', { name: /^Colours/ });
const written = (page: Page) => page.evaluate(() => Reflect.get(window, 'written'));

/** Two checkpoints, in a page that notes all the text that its canvases write. */
async function openPair(page: Page, view: string) {
  await page.addInitScript(() => {
    const texts = [];
    Reflect.set(window, 'written', texts);
    const { prototype } = CanvasRenderingContext2D;
    prototype.fillText = new Proxy(Reflect.get(prototype, 'fillText'), {
      apply: (draw, context, args) => texts.push(args[0]) && Reflect.apply(draw, context, args),
    });
  });
  const run = runOf([1, 2], (step) => ({
    gain: Array.from({ length: 768 }, (_, at) => (at === 300 ? 40.5 : 1 + Math.sin(at) / 10)),
    w: [
      [1, 2, 3],
      [4, 5, 6 * step],
    ],
  }));
  await openPaths(page, writeFiles(test.info().outputPath(), run));
  await show(page, view);
}

const show = (page: Page, view: string) =>
  page.evaluate((changes) => {
    const params = new URLSearchParams(location.hash.slice(1));
    for (const [name, text] of new URLSearchParams(changes)) params.set(name, text);
    location.hash = params.toString();
  }, view);

async function save(page: Page, item: string) {
  await button(page, 'Save').click();
  const [download] = await Promise.all([page.waitForEvent('download'), button(page, item).click()]);
  return [download.suggestedFilename(), String(await readFile(await download.path()))];
}

test('an outlier among large cells has its number, and a line follows the scale', async ({
  page,
}) => {
  await openPair(page, 'tab=tensor&tensor=gain');
  await expect.poll(() => written(page)).toContain('40.5');
  await show(page, 'line=1&scale=log');
  // A linear axis up to 40 has no tick between 1 and 2.
  await expect
    .poll(async () => (await written(page)).some((text) => /^1\.[2-9]$/.test(text)))
    .toBe(true);
});

test('saved files say what they show, and a selection is saved as it is shown', async ({
  page,
}) => {
  await openPair(page, 'tab=tensor&tensor=w&axes=1_0&at=0_0&from=1_2');
  expect(await save(page, 'Selection as CSV')).toEqual([
    'step_2.w.0-2_0-3.transposed.csv',
    '1,4\n2,5\n3,12\n',
  ]);
  await showTab(page, 'Compare');
  await expect(page.getByRole('application')).toHaveCount(3);
  await page.evaluate(() => (Reflect.get(window, 'written').length = 0));
  expect((await save(page, 'Picture as PNG'))[0]).toBe('step_1_step_2.w.difference.transposed.png');
  expect(await written(page)).toEqual(
    expect.arrayContaining([
      'step_1 → step_2 · w · f32 · 2×3 · transposed',
      'Values',
      'Difference',
    ]),
  );
});

test('after a jump the arrows move the picked value, whose card leaves the difference in sight', async ({
  page,
}) => {
  await openPair(page, 'tab=compare&tensor=w');
  await button(page, 'Find').click();
  await page.getByLabel('Go to index').fill('1, 1');
  await page.keyboard.press('Enter');
  await page.keyboard.press('ArrowLeft');
  await expect(picked(page)).toContainText('[1, 0]');
  const [card, pane] = await Promise.all(
    [picked(page), page.getByRole('application').last()].map((it) => it.boundingBox()),
  );
  expect(card.x + card.width <= pane.x || card.y + card.height <= pane.y).toBe(true);
});

test('a range can be typed past the old one, and outlasts a zoom in another tensor', async ({
  page,
}) => {
  await openPair(page, 'tab=tensor&tensor=gain');
  await expect(colourBar(page)).toHaveAccessibleName(/from 0\.\d+ to 1\.\d+/);
  await button(page, 'Colours').click();
  await page.getByLabel('Range, from').fill('2');
  await page.keyboard.press('Tab');
  await expect(page.getByRole('alert')).toHaveText('Now give an upper end above 2.');
  await page.keyboard.type('50');
  await page.keyboard.press('Enter');
  await expect(page).toHaveURL(/range=2_50/);
  await page.keyboard.press('Escape');
  await show(page, 'tensor=w');
  await page.getByRole('application', { name: /of w,/ }).press('Enter');
  await expect(page).toHaveURL(/of=w/);
  await show(page, 'tensor=gain');
  await expect(colourBar(page)).toHaveAccessibleName(/from 2 to 50/);
});

test("a phone's captions keep the checkpoints' names", async ({ page }) => {
  await page.setViewportSize({ width: 380, height: 800 });
  await openPair(page, 'tab=compare&tensor=w&axes=1_0');
  const caption = page.locator('figcaption', { hasText: 'step 1' }).first();
  await expect(caption).toBeVisible();
  expect(await caption.evaluate((it) => it.scrollWidth <= it.clientWidth)).toBe(true);
});

test('the histogram of booleans ends at 1', async ({ page }) => {
  await openCase(page, 'safetensors-dtypes');
  await show(page, 'tab=tensor&tensor=bool');
  await expect(page.getByRole('img', { name: /^Histogram/ })).toHaveAccessibleName(/from 0 to 1$/);
});
