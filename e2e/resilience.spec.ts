import { copyFileSync, rmSync, writeFileSync } from 'node:fs';
import { expect, test } from '@playwright/test';
import { entriesOf } from '../test/support/fixtures';
import { drop, exportReport, openPaths, showTab, waitForMark } from './support/page';
import { writeZeros } from '../test/support/writers';

test('a worker that dies is replaced, and its work is done again', async ({ page }) => {
  await page.addInitScript(() => {
    const post = Object.getOwnPropertyDescriptor(Worker.prototype, 'postMessage').value;
    Worker.prototype.postMessage = function (message, transfer) {
      if (globalThis.hasDied || message.role !== 'jobs') return post.call(this, message, transfer);
      globalThis.hasDied = true;
      this.terminate();
      const die = () => this.dispatchEvent(new ErrorEvent('error', { message: 'out of memory' }));
      // By then it has been given work.
      setTimeout(die, 500);
    };
  });
  await openPaths(page, entriesOf('safetensors-cnn'));
  expect(await page.evaluate(() => globalThis.hasDied)).toBe(true);
  const report = await exportReport(page);
  expect([report.errors, report.checkpoints.length]).toEqual([[], 1]);
});

const HARM = {
  deleted: (path) => rmSync(path),
  rewritten: (path) => writeFileSync(path, Buffer.alloc(100_000, 1)),
};

for (const [harm, inflict] of Object.entries(HARM)) {
  test(`a file that is ${harm} while open says so`, async ({ page }, info) => {
    const path = info.outputPath('model.safetensors');
    copyFileSync(entriesOf('safetensors-cnn')[0], path);
    await openPaths(page, [path]);
    inflict(path);
    await showTab(page, 'Tensor');
    await page.getByRole('tree').focus();
    await page.getByLabel('Filter tensors').fill('running_var');
    await page.getByRole('treeitem').last().click();
    await expect(page.getByRole('tabpanel')).toContainText('deleted or rewritten');
  });
}

test('a long scan shows its progress, and can be cancelled and resumed', async ({ page }, info) => {
  const path = info.outputPath('vast.safetensors');
  writeZeros(path, 1, [2 ** 20, 2 ** 13]);
  await page.goto('./');
  await drop(page, [path]);
  await expect(page.getByRole('progressbar', { name: 'Scanning' })).toBeVisible();
  await page.getByRole('banner').getByRole('button', { name: 'Cancel' }).click();
  await page.getByRole('button', { name: 'Resume scan' }).click();
  await expect(page.getByRole('progressbar', { name: 'Scanning' })).toBeVisible();
  await expect(page.getByRole('treeitem')).toContainText('layers.0.weight');
  await page.close();
  rmSync(path);
});

test('opening and closing a run 50 times leaves no more behind than 10 times', async ({ page }) => {
  test.slow();
  await page.goto('./');
  const devtools = await page.context().newCDPSession(page);
  async function remainsAfter(rounds: number) {
    for (let round = 0; round < rounds; round++) {
      await page.evaluate(() => performance.clearMarks());
      await drop(page, entriesOf('run-spike-then-nan'));
      await waitForMark(page, 'scanned');
      await page.keyboard.press(String(1 + (round % 5)));
      await page.getByRole('button', { name: 'Open', exact: true }).click();
      await page.getByRole('button', { name: 'Close all' }).click();
      await expect(page.getByRole('tablist')).toHaveCount(0);
    }
    await devtools.send('HeapProfiler.collectGarbage');
    const { usedSize, backingStorageSize } = await devtools.send('Runtime.getHeapUsage');
    const { nodes, jsEventListeners } = await devtools.send('Memory.getDOMCounters');
    return {
      bytes: usedSize + backingStorageSize,
      nodes,
      jsEventListeners,
      workers: page.workers().length,
    };
  }
  const [early, late] = [await remainsAfter(10), await remainsAfter(40)];
  // Compiled code and its feedback still grow a little; one kept run would be more than this in 40 rounds.
  expect(late.bytes - early.bytes).toBeLessThan(2_000_000);
  expect(late.nodes).toBeLessThanOrEqual(early.nodes + 50);
  expect(late.jsEventListeners).toBeLessThanOrEqual(early.jsEventListeners + 10);
  await expect
    .poll(() => page.workers().length)
    .toBeLessThanOrEqual(await page.evaluate(() => navigator.hardwareConcurrency));
});
