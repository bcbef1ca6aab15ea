// A log of a million steps in three curves, against one of ten thousand: the time of a frame while
// the pointer reads the curves and the timeline zooms.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { drop } from '../e2e/support/page';
import { generated, longestTask, timeToMark, withPage, type Result } from './harness';
import { writeWeights } from './weights';

const loggedRun = (steps: number) =>
  generated(`log-${steps}`, (folder) => {
    mkdirSync(folder);
    const rows = Array.from({ length: steps }, (_, step) =>
      [step, 2 + Math.sin(step) / 4, 1e-3, 1 + Math.cos(step) / 2]
        .map((it) => it.toFixed(5))
        .join(),
    );
    writeFileSync(join(folder, 'metrics.csv'), ['step,loss,lr,grad_norm', ...rows].join('\n'));
    for (const step of [steps / 2, steps])
      writeWeights(join(folder, `step_${step}.safetensors`), [{ name: 'w', shape: [8, 8] }]);
  });

async function explore(url: string, steps: number) {
  const folder = await loggedRun(steps);
  return withPage(url, async (page) => {
    await drop(page, [folder]);
    await timeToMark(page, 'scanned');
    const row = (await page.getByRole('slider', { name: 'Curve of grad_norm' }).boundingBox())!;
    await page.waitForTimeout(1000);
    const start = performance.now();
    const longest = await longestTask(page, async () => {
      for (let turn = 1; turn <= 40; turn++) {
        await page.mouse.move(row.x + (row.width * turn) / 41, row.y + 10);
        await page.evaluate(
          (range) => {
            location.hash = `v=1&steps=${range}`;
            return new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
          },
          `${(steps * turn) / 200}_${steps}`,
        );
      }
    });
    return { longest, frameMs: (performance.now() - start) / 40 };
  });
}

export default async function* (url: string): AsyncIterable<Result> {
  const [few, many] = [await explore(url, 10_000), await explore(url, 1_000_000)];
  yield {
    name: 'reading and zooming three curves of a million points',
    detail: `${many.frameMs.toFixed(0)} ms against ${few.frameMs.toFixed(0)} ms a move`,
    value: many.frameMs / few.frameMs,
    unit: 'times 10,000 points',
    atMost: 2,
  };
  yield {
    name: 'the same',
    detail: '0 means none over 50 ms',
    value: many.longest,
    unit: 'ms longest task',
    atMost: 50,
  };
}
