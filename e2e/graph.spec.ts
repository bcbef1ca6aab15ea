import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import AxeBuilder from '@axe-core/playwright';
import { expect, test, type Page } from '@playwright/test';
import { executionJson, plainNode, transformerGraph } from '../test/support/graphs';
import { downloaded, exportReport, openCase, openPaths } from './support/page';

const graphOf = (page: Page) => page.getByRole('application', { name: /^Graph of/ });
const inspectorOf = (page: Page) => page.getByRole('complementary', { name: 'Inspector' });
const settled = (page: Page) => expect(graphOf(page)).toHaveAttribute('aria-busy', 'false');
const pixelsOf = (canvas) => canvas.evaluate((element: HTMLCanvasElement) => element.toDataURL());

async function saved(page: Page, kind: 'SVG' | 'PNG') {
  await settled(page);
  await page.getByRole('button', { name: 'Save', exact: true }).click();
  return downloaded(page, () => page.getByRole('button', { name: `Save as ${kind}` }).click());
}

/** Every text of the picture with its place, read back from its SVG. */
async function textsOf(page: Page) {
  return page.evaluate(
    (svg) =>
      [...new DOMParser().parseFromString(svg, 'image/svg+xml').querySelectorAll('text')].map(
        (text) => ({
          text: text.textContent,
          y: Number(text.getAttribute('y')),
        }),
      ),
    (await saved(page, 'SVG')).toString(),
  );
}
const wordsOf = async (page: Page) => (await textsOf(page)).map(({ text }) => text);

async function openMade(page: Page, graph, failed: number) {
  const path = test.info().outputPath('graph.json');
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, executionJson(graph, failed));
  await openPaths(page, [path]);
  await settled(page);
}

async function walk(page: Page, key: string, arrivesAt: string | RegExp) {
  await graphOf(page).press(key);
  await expect(graphOf(page)).toContainText(arrivesAt);
}

test.use({ reducedMotion: 'reduce' });

test('the node where a NaN began, and its heatmap, are at most two clicks away', async ({
  page,
}) => {
  await openCase(page, 'rust-exec-non-finite');
  const inspector = inspectorOf(page);
  await expect(inspector.getByRole('heading', { name: 'Node 7' })).toBeVisible();
  await walk(page, 'Home', 'x');

  await page.getByRole('region', { name: 'Verdict' }).getByText('mul (node 7)').click();
  await expect(graphOf(page)).toContainText('6×10 · 23 NaN');
  await expect(inspector.locator('canvas').first()).toBeVisible();
  await inspector.getByRole('button', { name: 'Open in the Tensor view' }).click();
  await expect(page.getByRole('tab', { name: 'Tensor' })).toHaveAttribute('aria-selected', 'true');
  await expect(page).toHaveURL(/tensor=intermediate_results%2FNodeIndex%287%29/);
});

test('scrubbing changes the states and the heatmap, and moves nothing', async ({ page }) => {
  await openCase(page, 'rust-exec-series');
  const legend = page.getByRole('list', { name: 'Legend', exact: true });
  const heatmap = inspectorOf(page).locator('canvas').first();
  const softmaxOf = async () => (await textsOf(page)).find(({ text }) => text === 'softmax');
  await expect(legend).toContainText('25 of 25 done');
  const [place, picture, values] = [
    await softmaxOf(),
    await pixelsOf(graphOf(page).locator('canvas')),
    await pixelsOf(heatmap),
  ];

  await page.keyboard.press('ArrowLeft');
  await expect(legend).toContainText('21 of 25 done');
  await page.keyboard.press('ArrowLeft');
  await expect(legend).toContainText('17 of 25 done');
  await expect(inspectorOf(page)).toContainText('(node 16)');
  await expect.poll(() => pixelsOf(heatmap)).not.toBe(values);
  expect(await pixelsOf(graphOf(page).locator('canvas'))).not.toBe(picture);
  expect(await softmaxOf()).toEqual(place);
});

test('the keyboard walks along edges, and across to their fellows', async ({ page }) => {
  await openCase(page, 'rust-exec-non-finite');
  await expect(graphOf(page)).toContainText('mul');
  await walk(page, 'ArrowUp', 'log');
  await walk(page, 'ArrowRight', 'relu');
  await walk(page, 'ArrowUp', 'matmul');
  await walk(page, 'End', 'output');
  await expect(inspectorOf(page).getByRole('heading', { name: 'Node 11' })).toBeVisible();
});

test('a large graph opens folded but for the way to its failure, and unfolds to what is searched for', async ({
  page,
}) => {
  await openMade(page, transformerGraph(32), 3 + 20 * 20 + 10);
  const words = await wordsOf(page);
  expect(words).toEqual(
    expect.arrayContaining(['× 20 · 400 nodes, all done', '× 11 · 0 of 220 done', 'failed']),
  );
  expect(words.filter((word) => word === 'softmax')).toHaveLength(1);

  await page.keyboard.press('Control+k');
  await page.getByRole('dialog').locator('input').fill('softmax #113');
  await page.getByRole('dialog').getByText('node 113').waitFor();
  await page.keyboard.press('Enter');
  await expect(inspectorOf(page).getByRole('heading', { name: 'Node 113' })).toBeVisible();
  await expect(graphOf(page)).toContainText(/^softmax/);
  await walk(page, 'Backspace', ' folded group');
  await walk(page, 'Enter', 'unfolded group');
  await page.getByRole('button', { name: 'Unfold all' }).click();
  expect((await wordsOf(page)).filter((word) => word === 'softmax')).toHaveLength(32);
});

test('a clicked group unfolds in place, and the link holds that view', async ({
  page,
  browser,
}) => {
  await openMade(page, transformerGraph(32), 1);
  const graph = graphOf(page);
  const { width } = (await graph.boundingBox())!;
  const titleAt = async (y: number) => {
    await graph.hover({ position: { x: width / 2 - 60, y } });
    return (await graph.getAttribute('title')) ?? '';
  };
  let top = 0;
  while (!(await titleAt(top)).includes('× 32')) top += 24;
  await graph.click({ position: { x: width / 2 - 60, y: top } });
  await expect(page).toHaveURL(/opened=.*camera=|camera=.*opened=/);
  await settled(page);
  await titleAt(0);
  expect(await titleAt(top)).toMatch(/unfolded group, × 32/);

  await page.mouse.wheel(0, 200);
  await page.waitForTimeout(600);
  await page.mouse.move(0, 0);
  const other = await (await browser.newContext({ viewport: page.viewportSize() })).newPage();
  await other.goto(page.url());
  await other
    .getByLabel('Open files', { exact: true })
    .setInputFiles(test.info().outputPath('graph.json'));
  await settled(other);
  await expect.poll(() => other.url()).toBe(page.url());
  expect(await wordsOf(other)).toEqual(await wordsOf(page));
  await other.close();
});

test('resuming is told, drawn and reported, and a NaN is traced', async ({ page }) => {
  await openCase(page, 'rust-exec-non-finite');
  await expect(page.getByRole('main')).toContainText('would run 3 nodes again');
  await page.getByRole('button', { name: 'Show on the graph' }).click();
  expect((await wordsOf(page)).filter((word) => word === 'runs again')).toHaveLength(3);
  expect(await wordsOf(page)).toContain('waits');
  expect(await wordsOf(page)).not.toContain('ready');
  expect((await exportReport(page)).checkpoints[0].resume).toMatchObject({
    status: 'resumable',
    rerun: [5, 7, 8],
  });

  await page.getByRole('button', { name: 'Trace the NaN through 2 nodes' }).click();
  const words = await wordsOf(page);
  expect(words).toEqual(expect.arrayContaining(['mul', 'sub', 'check_finite']));
  expect(words).not.toContain('tanh');
  await page.getByRole('button', { name: 'What feeds it' }).click();
  expect(await wordsOf(page)).toEqual(expect.arrayContaining(['x', 'relu', 'log']));
  expect(await wordsOf(page)).not.toContain('sub');
});

test('the legend tells every colour apart, and keeps the controls on one row', async ({ page }) => {
  await openCase(page, 'rust-exec-non-finite');
  const legend = page.getByRole('list', { name: 'Legend', exact: true });
  await page.getByRole('button', { name: 'Show on the graph' }).click();
  await expect(legend).toContainText(/waits.*runs again.*NaN.*−Inf/);
  const colours = await legend
    .locator('i')
    .evaluateAll((all) => all.map((swatch) => getComputedStyle(swatch).backgroundColor));
  expect(new Set(colours).size).toBe(colours.length);

  await page.setViewportSize({ width: 420, height: 850 });
  const list = (await page.getByLabel('Colour by').boundingBox())!;
  const save = (await page.getByRole('button', { name: 'Save', exact: true }).boundingBox())!;
  expect(Math.abs(save.y - list.y)).toBeLessThan(4);
  expect(save.x + save.width).toBeLessThan(420);
});

test("a compiler's nodes show their settings, and no bookkeeping", async ({ page }) => {
  await openCase(page, 'rust-diff-rich-debug');
  await page.getByRole('tab', { name: 'Graph' }).click();
  const words = await wordsOf(page);
  expect(words).toContain('32×10 · dim 1');
  expect(words.join()).not.toMatch(/device|inputs|outputs/);
});

test('a saved picture is a PNG, or an SVG in which names stay text', async ({ page }) => {
  await openMade(
    page,
    { nodes: [plainNode('<script>\u001b&'), plainNode('b')], edges: [{ from: 0, to: 1 }] },
    1,
  );
  expect(await wordsOf(page)).toContain('<script>\uFFFD&');
  const png = await saved(page, 'PNG');
  expect(png.subarray(1, 4).toString()).toBe('PNG');
  expect(png.readUInt32BE(16)).toBeGreaterThan(400);
});

for (const colorScheme of ['light', 'dark'] as const) {
  test(`axe finds nothing in the ${colorScheme} graph view`, async ({ page }) => {
    await page.emulateMedia({ colorScheme });
    await openCase(page, 'recording-v1');
    await settled(page);
    await expect(inspectorOf(page).getByRole('heading', { name: 'Resuming' })).toBeVisible();
    const view = new AxeBuilder({ page }).include('main').include('aside');
    expect((await view.analyze()).violations).toEqual([]);
  });
}
