// The picture of a 1 GiB f32 tensor, against a bare read of its file, from the page cache.
//
// The file also holds a small tensor, on which the page opens. The clock starts at the click on the
// large one, while the background scan is still reading it, and stops at the marks `heatmap-drawn`
// (the sampled picture) and `heatmap-exact`. The same marks are also timed from the drop of a file
// with the large tensor alone, which adds listing the file and loading the view.
//
// The longest task is that of the main thread while the wheel zooms and the pointer pans an
// embedding table of 131,072 x 8,192, down to single cells and back, during its scan.
import type { Page } from '@playwright/test';
import { drop, showTab, waitForMark } from '../e2e/support/page';
import { bareRead } from './baseline';
import { generated, longestTask, seconds, timeToMark, withPage, type Benchmark } from './harness';
import { writeWeights, type Weight } from './weights';

const RUNS = 3;
const LARGE = { name: 'large', shape: [16_384, 16_384] };
const SMALL = { name: 'small', shape: [64, 64] };

const fileOf = (name: string, weights: Weight[]) =>
  generated(`heatmap-${name}.safetensors`, (path) => writeWeights(path, weights));

const median = (figures: number[]) => figures.toSorted((a, b) => a - b)[figures.length >> 1]!;

async function timeClick(page: Page, file: string) {
  await drop(page, [file]);
  await showTab(page, 'Tensor');
  await waitForMark(page, 'heatmap-exact');
  const row = page.getByText(LARGE.name, { exact: true }).first();
  const clicked = await row.evaluate((element: HTMLElement) => {
    for (const name of ['drawn', 'exact']) performance.clearMarks(`ckptscope:heatmap-${name}`);
    const now = performance.now();
    element.click();
    return now;
  });
  await waitForMark(page, 'heatmap-exact');
  return page.evaluate(
    (since) =>
      ['drawn', 'exact'].map(
        (name) => performance.getEntriesByName(`ckptscope:heatmap-${name}`)[0]!.startTime - since,
      ),
    clicked,
  );
}

async function timeDropped(page: Page, file: string) {
  await drop(page, [file]);
  return [await timeToMark(page, 'heatmap-drawn'), await timeToMark(page, 'heatmap-exact')];
}

async function roam(page: Page) {
  const { x, y, width, height } = (await page.getByRole('application').boundingBox())!;
  const middle = [x + width / 2, y + height / 2] as const;
  for (const wheel of [-400, 400]) {
    for (let leg = 0; leg < 6; leg++) {
      await page.mouse.move(...middle);
      for (let notch = 0; notch < 3; notch++) await page.mouse.wheel(0, wheel);
      await page.mouse.down();
      await page.mouse.move(middle[0] - 200, middle[1] + wheel / 2, { steps: 8 });
      await page.mouse.up();
      await page.waitForTimeout(150);
    }
  }
}

const benchmark: Benchmark = async function* (url) {
  const [pair, alone] = [await fileOf('pair', [SMALL, LARGE]), await fileOf('alone', [LARGE])];
  for (const [since, file, time, hasTarget] of [
    ['the click', pair, timeClick, true],
    ['the drop', alone, timeDropped, false],
  ] as const) {
    await bareRead(url, [file]);
    const runs = [];
    for (let run = 0; run < RUNS; run++)
      runs.push([
        await bareRead(url, [file]),
        ...(await withPage(url, (page) => time(page, file))),
      ]);
    const [read, first, exact] = [0, 1, 2].map((at) => median(runs.map((run) => run[at]!)));
    for (const [name, taken, target] of [
      ['first', first!, 0.2],
      ['exact', exact!, 1.5],
    ] as const) {
      yield {
        name: `${name} picture of a 1 GiB tensor, from ${since}`,
        detail: `${seconds(taken)} against ${seconds(read!)}`,
        value: taken / read!,
        unit: 'bare reads',
        atMost: hasTarget ? target : undefined,
      };
    }
  }

  const table = await fileOf('embedding', [{ name: 'embedding', shape: [131_072, 8192] }]);
  yield withPage(url, async (page) => {
    await drop(page, [table]);
    await waitForMark(page, 'heatmap-drawn');
    const longest = await longestTask(page, () => roam(page));
    const isScanned = await page.evaluate(
      () => performance.getEntriesByName('ckptscope:scanned').length > 0,
    );
    return {
      name: 'longest task while panning and zooming during the scan',
      detail: `0 means none over 50 ms; the scan ${isScanned ? 'ended on the way' : 'ran throughout'}`,
      value: longest,
      unit: 'ms',
      atMost: 50,
    };
  });
};

export default benchmark;
