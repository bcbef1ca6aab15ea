import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { inflateSync } from 'node:zlib';
import AxeBuilder from '@axe-core/playwright';
import { expect, type Page } from '@playwright/test';
import sirv from 'sirv';
import { MiB, transformer, writeWeights } from '../bench/weights';
import { commandReport, runCommand } from '../test/support/command';
import { entriesOf, inputOf } from '../test/support/fixtures';
import { sendFile, startHost } from '../test/support/host';
import {
  downloaded,
  drop,
  exportReport,
  openCase,
  openPaths,
  showTab,
  waitForMark,
} from './support/page';
import { copied, test } from './support/sharing';

const TENSOR = 'layers.0.mlp.up.weight';

/** Too large for a link, with one NaN in its last checkpoint. */
function writeRun(folder: string) {
  for (const step of [1, 2, 3]) {
    const weights = transformer(4 * MiB, 'F32', 256).map((weight) =>
      step === 3 && weight.name === TENSOR ? { ...weight, planted: { 70_000: NaN } } : weight,
    );
    writeWeights(join(folder, `step_${step}.safetensors`), weights, 'F32', step);
  }
}

/** Leaves the view that the files open on: another checkpoint, in the Tensor tab. */
async function steer(page: Page) {
  await showTab(page, 'Tensor');
  await page.getByRole('tab', { name: 'Tensor', exact: true }).blur();
  const before = await viewOf(page);
  await page.keyboard.press('ArrowLeft');
  await expect.poll(async () => (await viewOf(page)).checkpoint).not.toBe(before.checkpoint);
}

async function viewOf(page: Page) {
  await page.waitForTimeout(300);
  const { data: _, ...view } = Object.fromEntries(
    new URLSearchParams(new URL(page.url()).hash.slice(1)),
  );
  const tab = await page.getByRole('tab', { selected: true }).textContent();
  return { ...view, shownTab: tab } as Record<string, string>;
}

async function expectSame(theirs: Page, mine: Page) {
  await waitForMark(theirs, 'scanned');
  await waitForMark(theirs, 'heatmap-drawn');
  expect(await viewOf(theirs)).toEqual(await viewOf(mine));
  expect(await exportReport(theirs)).toEqual(await exportReport(mine));
  await expect(theirs.getByRole('alert')).toHaveCount(0);
}

test('a link to remote files', async ({ page, visit }) => {
  const [run] = entriesOf('run-spike-then-nan') as [string];
  const host = await startHost((request, response) => {
    response.setHeader('Access-Control-Allow-Origin', '*');
    sendFile(request, response, readFileSync(join(run, '..', request.url!)));
  });
  const urls = readdirSync(run).map((name) => [
    'url',
    `${host.url}/${relative(join(run, '..'), join(run, name))}`,
  ]);
  await page.goto(`./?${new URLSearchParams(urls)}`);
  await waitForMark(page, 'scanned');
  await steer(page);
  await expectSame(await visit(await copied(page, 'link')), page);
  host.close();
});

test('a link that carries small local files, which survives a reload', async ({ page, visit }) => {
  await openCase(page, 'run-base-vs-finetuned');
  await steer(page);
  const link = await copied(page, 'link');
  expect(link).toMatch(/#.*&data=[\w-]+$/);
  const theirs = await visit(link);
  await expectSame(theirs, page);
  await theirs.reload();
  await expectSame(theirs, page);

  const cut = await visit(link.slice(0, -40));
  await expect(cut.getByText(/files in this link are damaged/)).toBeVisible();
});

test('a link leaves out the files that merely lie beside', async ({ page, scratch }) => {
  writeWeights(join(scratch, 'model.safetensors'), [{ name: 'w', shape: [4, 4] }]);
  writeFileSync(join(scratch, 'notes.md'), 'private');
  await openPaths(page, [scratch]);
  const carried = inflateSync(
    Buffer.from((await copied(page, 'link')).split('data=')[1]!, 'base64url'),
  );
  expect([carried.includes('model.safetensors'), carried.includes('private')]).toEqual([
    true,
    false,
  ]);
});

test('a summary of large local files, dropped on the link to the view or opened by URL', async ({
  page,
  visit,
  scratch,
}) => {
  writeRun(scratch);
  await openPaths(page, [scratch]);
  await steer(page);
  const link = await copied(page, 'link');
  await page.getByRole('button', { name: 'Share', exact: true }).click();
  await expect(
    page.getByText(/do not fit in a link, which takes at most 64,000 characters/),
  ).toBeVisible();
  await page.getByRole('checkbox', { name: 'Include values' }).check();
  const summary = await downloaded(page, () =>
    page.getByRole('button', { name: 'Save summary' }).click(),
  );
  await page.keyboard.press('Escape');
  writeFileSync(join(scratch, 'run.ckptscope'), summary);

  const dropped = await visit(link);
  await drop(dropped, [join(scratch, 'run.ckptscope')]);
  await expectSame(dropped, page);

  const host = await startHost((request, response) => {
    response.setHeader('Access-Control-Allow-Origin', '*');
    sendFile(request, response, summary);
  });
  const fetched = await visit(link.replace('#', `?url=${host.url}/run.ckptscope#`));
  await expectSame(fetched, page);
  host.close();
  await expect(fetched.getByText(/not its values/).first()).toBeVisible();
});

for (const flags of [['--with-values'], ['--with-files']]) {
  test(`a site under a sub-path ${flags.join()}`, async ({ page, visit, scratch }) => {
    writeRun(scratch);
    await openPaths(page, [scratch]);
    await steer(page);
    const view = /--view '(.*)'$/.exec(await copied(page, 'command'))![1]!;
    const out = join(scratch, 'www/team/nan');
    expect((await runCommand('export', scratch, '--out', out, '--view', view, ...flags)).code).toBe(
      0,
    );

    const host = await startHost(sirv(join(scratch, 'www')));
    const theirs = await visit(`${host.url}/team/nan/`);
    await expectSame(theirs, page);
    expect(host.requests.filter(({ url }) => !url.startsWith('/team/nan/'))).toEqual([]);
    expect(host.requests.some(({ url, range }) => url.endsWith('.safetensors') && range)).toBe(
      flags.includes('--with-files'),
    );
    expect(await copied(theirs, 'link')).toBe(`${host.url}/team/nan/#${view}`);
    expect(await commandReport(`${host.url}/team/nan/summary.ckptscope`)).toEqual(
      await exportReport(page),
    );
    expect(existsSync(join(out, 'examples'))).toBe(false);
    const stale = await runCommand('export', scratch, '--out', out, '--view', 'tensor=none');
    expect(stale.stderr).toContain('the tensor "none", which no checkpoint holds');
    host.close();
  });
}

test('every view of a summary shows something', async ({ page }) => {
  const failures: Error[] = [];
  page.on('pageerror', (error) => failures.push(error));
  await openPaths(page, [inputOf('summary-v1')]);
  for (const tab of await page.getByRole('tab').all()) {
    await tab.click();
    await expect(page.getByRole('tabpanel')).not.toBeEmpty();
    await expect(page.locator('[data-state=loading], [data-state=error]')).toHaveCount(0);
  }
  expect(failures).toEqual([]);
});

for (const colorScheme of ['light', 'dark'] as const) {
  test(`axe finds nothing in the dialogs (${colorScheme})`, async ({ page }) => {
    await page.emulateMedia({ colorScheme });
    await openCase(page, 'rust-exec-non-finite');
    const violations = async () =>
      (await new AxeBuilder({ page }).include('dialog').analyze()).violations;
    await page.getByRole('button', { name: 'Share', exact: true }).click();
    await page.getByRole('button', { name: 'Copy link' }).waitFor();
    expect(await violations()).toEqual([]);
    await page.keyboard.press('Escape');
    await page.getByRole('button', { name: 'Open', exact: true }).click();
    await page.getByRole('button', { name: 'Open URL…' }).click();
    await expect(page.getByRole('textbox', { name: 'Addresses' })).toBeFocused();
    expect(await violations()).toEqual([]);
  });
}
