// The Changes view on a run of 200 checkpoints of 2,000 small tensors, with a NaN near its end.
// After the scan, it scrolls the unfolded matrix, scrubs the timeline and switches the metric, and
// takes the longest task of the main thread. A task of 50 ms or less is not seen, and counts as 0.
// The scan's own longest task is taken from the listing on: every refresh diagnoses the whole run.
import type { Page } from '@playwright/test';
import { drop, waitForMark } from '../e2e/support/page';
import { longestTask, withPage, type Benchmark } from './harness';
import { runFolder } from './weights';

const [CHECKPOINTS, LAYERS, PARTS] = [200, 100, 20];

const weightsAt = (index: number) =>
  Array.from({ length: LAYERS * PARTS }, (_, at) => ({
    name: `layers.${Math.floor(at / PARTS)}.${at % 2 ? 'mlp' : 'attention'}.part${at % PARTS}.weight`,
    shape: [8, 8],
    planted: index >= 190 && at === 700 ? { 3: NaN } : undefined,
  }));

async function explore(page: Page) {
  await page.getByRole('application', { name: /^Changes/ }).hover();
  for (let turn = 0; turn < 30; turn++) await page.mouse.wheel(0, 90);
  const { x, y, width, height } = (await page
    .getByRole('slider', { name: 'Checkpoint' })
    .boundingBox())!;
  await page.mouse.move(x + width * 0.1, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + width * 0.9, y + height / 2, { steps: 30 });
  await page.mouse.up();
  for (const metric of ['max', 'cosine', 'share', 'l2'])
    await page.getByLabel('Colour by').selectOption(metric);
}

export default (async function* (url) {
  const folder = await runFolder('run-200x2000', CHECKPOINTS, weightsAt);
  const [scanning, exploring] = await withPage(url, async (page) => {
    await drop(page, [folder]);
    await waitForMark(page, 'listed', 600_000);
    return [
      await longestTask(page, () => waitForMark(page, 'scanned', 600_000)),
      await longestTask(page, () => explore(page)),
    ];
  });
  const detail = `${CHECKPOINTS} checkpoints of ${LAYERS * PARTS} tensors`;
  yield { name: 'Changes view: longest task while scanning', detail, value: scanning, unit: 'ms' };
  yield {
    name: 'Changes view: longest task while exploring',
    detail,
    value: exploring,
    unit: 'ms',
    atMost: 50,
  };
}) satisfies Benchmark;
