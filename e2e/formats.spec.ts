import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, type Page } from '@playwright/test';
import { entriesOf, FIXTURES } from '../test/support/fixtures';
import { exportReport, openCase, openPaths } from './support/page';

const checkpoints = (page: Page) =>
  page.getByRole('listbox', { name: 'Checkpoints' }).getByRole('option');
const refused = (page: Page) => page.getByRole('list', { name: 'Refused files' });

test('a Trainer’s folder opens as a run, in the order of its steps', async ({ page }) => {
  await openCase(page, 'run-trainer-gpt2');
  await expect(checkpoints(page).filter({ hasText: 'checkpoint-100' })).toBeVisible();
  await expect(refused(page)).toBeHidden();
  const report = await exportReport(page);
  const steps = report.checkpoints.map(({ step }) => step);
  expect(steps.slice(0, 3)).toEqual([5, 10, 15]);
  expect(steps.at(-1)).toBe(100);
  expect(report.checkpoints[0].loss).toBeCloseTo(3.00494, 5);
  expect(report.checkpoints[0].tensors.map(({ name }) => name)).toEqual(
    expect.arrayContaining(['lm_head.weight', 'optimizer/state/0/exp_avg']),
  );
});

test('a distributed checkpoint is put together by way of its dot file', async ({ page }) => {
  await openCase(page, 'dcp-two-ranks');
  const report = await exportReport(page);
  expect(report.checkpoints).toMatchObject([{ step: 60, devices: 2 }]);
  expect(report.checkpoints[0].tensors.filter((tensor) => tensor.unreadable)).toEqual([]);
});

for (const name of ['orbax-items', 'orbax-no-ocdbt', 'keras-nested', 'tf-manager']) {
  test(`${name} gives its known answer in the page`, async ({ page }) => {
    await openCase(page, name);
    const answer = JSON.parse(readFileSync(join(FIXTURES, name, 'expected.json'), 'utf8'));
    const { checkpoints: found, errors } = await exportReport(page);
    expect([found.length, errors]).toEqual([answer.checkpoints.length, []]);
    for (const { name: wanted, l2 } of answer.checkpoints[0].tensors)
      expect(found[0].tensors.find((tensor) => tensor.name === wanted).l2).toBeCloseTo(l2, 3);
  });
}

test('the list of files names those that were passed over', async ({ page }) => {
  await openCase(page, 'odd-folder-with-clutter');
  await expect(refused(page)).toBeHidden();
  await page.getByRole('button', { name: /other files passed over/ }).click();
  await expect(page.getByRole('dialog')).toContainText('A tokenizer');
});

test('a good file opens beside a broken one, which is told what to do', async ({ page }) => {
  await openPaths(page, [...entriesOf('torch-state-dict'), ...entriesOf('bad-lfs-pointer')]);
  await expect(refused(page)).toContainText(/model\.safetensors.*Git LFS pointer.*git lfs pull/);
  await expect(checkpoints(page)).toHaveCount(1);
  const report = await exportReport(page);
  expect(report.checkpoints[0].tensors).toHaveLength(11);
  expect(report.errors).toHaveLength(1);
});

test('a download that was cut short says by how much', async ({ page }) => {
  await openCase(page, 'safetensors-truncated');
  await expect(page.getByText(/[\d,]+ bytes short/).first()).toBeVisible();
});
