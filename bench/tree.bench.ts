// A safetensors file of 100,000 small tensors, named like a mixture of experts, against one of
// 10,000: the time from the drop to the painted tree, and the longest main-thread task while the
// open tree and the table scroll.
import { drop, showTab } from '../e2e/support/page';
import {
  generated,
  longestTask,
  medianOf,
  seconds,
  timeDrop,
  timeToMark,
  withPage,
  type Result,
} from './harness';
import { writeWeights } from './weights';

function expertsFile(tensors: number) {
  const nameOf = (index: number) =>
    `model.layers.${Math.floor(index / 1000)}.experts.${(index >> 2) % 250}.w${index % 4}.weight`;
  const weights = Array.from({ length: tensors }, (_, index) => ({
    name: nameOf(index),
    shape: [8, 8],
  }));
  return generated(`experts-${tensors}.safetensors`, (path) => writeWeights(path, weights));
}

export default async function* (url: string): AsyncIterable<Result> {
  const [small, large] = [await expertsFile(10_000), await expertsFile(100_000)];
  for (const mark of ['listed', 'scanned']) {
    const few = await medianOf(3, () => timeDrop(url, [small], mark));
    const many = await medianOf(3, () => timeDrop(url, [large], mark));
    yield {
      name: `100,000 tensors ${mark}`,
      detail: `${seconds(many)} against ${seconds(few)}`,
      value: many / few,
      unit: 'times 10,000',
      atMost: 15,
    };
  }
  const longest = await withPage(url, async (page) => {
    await drop(page, [large]);
    await timeToMark(page, 'scanned');
    await showTab(page, 'Table');
    await page.getByRole('grid').waitFor();
    await page.waitForTimeout(1000);
    return longestTask(page, async () => {
      for (const role of ['tree', 'grid'] as const) {
        await page.getByRole(role).hover();
        for (let turn = 0; turn < 40; turn++)
          await page.mouse.wheel(0, role === 'tree' ? 150 : 20_000);
      }
    });
  });
  yield {
    name: 'scrolling the tree and the table of 100,000',
    detail: '0 means none over 50 ms',
    value: longest,
    unit: 'ms longest task',
    atMost: 50,
  };
}
