import { copyFileSync, cpSync, readdirSync, utimesSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, type Page } from '@playwright/test';
import { MiB, transformer, writeWeights } from '../bench/weights';
import { commandReport, runCommand } from '../test/support/command';
import { entriesOf } from '../test/support/fixtures';
import { NGINX, startNginx } from './support/nginx';
import { exportReport, waitForMark } from './support/page';
import { test } from './support/sharing';
import { writeZeros } from '../test/support/writers';

const SKIPPED = 'nginx is not installed, so the tests of remote files against it are skipped.';
if (!NGINX) console.log(SKIPPED);
test.skip(!NGINX, SKIPPED);

let nginx: Awaited<ReturnType<typeof startNginx>>;
const [RUN] = entriesOf('run-spike-then-nan') as [string];

test.beforeAll(async () => {
  nginx = await startNginx();
  writeZeros(join(nginx.files, 'huge.safetensors'), 256, [1024, 4096]);
  writeWeights(join(nginx.files, 'model.safetensors'), transformer(48 * MiB, 'F32', 256));
  cpSync(RUN, join(nginx.files, basename(RUN)), { recursive: true });
});
test.afterAll(() => nginx?.stop());

const linkTo = (...urls: string[]) =>
  `${nginx.app}?${new URLSearchParams(urls.map((url) => ['url', url]))}`;

async function openUrl(page: Page, url: string) {
  await page.getByRole('button', { name: 'Open', exact: true }).click();
  await page.getByRole('banner').getByRole('button', { name: 'Open URL…' }).click();
  await page.getByRole('textbox', { name: 'Addresses' }).fill(url);
  await page.keyboard.press('Enter');
}

for (const prefix of ['same', 'exposed', 'hidden']) {
  test(`listing a 4 GiB file costs at most 3 requests and 1 MiB (${prefix})`, async ({ page }) => {
    await page.goto(linkTo(nginx.at(prefix, 'huge.safetensors')));
    await waitForMark(page, 'listed');
    await expect(page.getByRole('button', { name: 'Fetch and scan 4.29 GB' })).toBeVisible();
    await expect(page.getByText(/\d+ kB fetched/)).toBeVisible();
    await page.waitForTimeout(2000);
    const { requests, bytes } = nginx.traffic(`/${prefix}/huge.safetensors`);
    console.log(`${prefix}: ${requests} requests, ${bytes} bytes`);
    expect(requests).toBeGreaterThan(0);
    expect(requests).toBeLessThanOrEqual(3);
    expect(bytes).toBeLessThanOrEqual(MiB);
  });
}

test('looking at a tensor fetches only that tensor', async ({ page }) => {
  const path = '/exposed/huge.safetensors';
  const before = nginx.traffic(path).bytes;
  await page.goto(
    `${linkTo(nginx.at('exposed', 'huge.safetensors'))}#tab=tensor&tensor=layers.255.weight`,
  );
  await waitForMark(page, 'heatmap-drawn');

  await expect.poll(() => nginx.traffic(path).bytes - before).toBeGreaterThan(16 * MiB);
  await page.waitForTimeout(3000);
  // Its statistics, histogram and pictures each read it.
  expect(nginx.traffic(path).bytes - before).toBeLessThan(8 * 16 * MiB);
});

test('a large scan starts when it is asked for, and gives the report of the local file', async ({
  page,
}) => {
  const local = await commandReport(join(nginx.files, 'model.safetensors'));
  const url = nginx.at('hidden', 'model.safetensors');
  await page.goto(nginx.app);
  await openUrl(page, url);
  await page.getByRole('button', { name: /^Fetch and scan 50\.\d MB/ }).click();
  await waitForMark(page, 'scanned');
  expect(new URL(page.url()).searchParams.getAll('url')).toEqual([url]);
  expect(await exportReport(page)).toEqual(local);
  expect(await commandReport(url)).toEqual(local);
  expect((await runCommand('diff', url, join(nginx.files, 'model.safetensors'))).code).toBe(0);
});

test('a host without ranges gives the right report', async ({ page }) => {
  await page.goto(linkTo(nginx.at('whole', 'model.safetensors')));
  await waitForMark(page, 'scanned');
  expect(await exportReport(page)).toEqual(
    await commandReport(join(nginx.files, 'model.safetensors')),
  );
});

test('files added one by one make the run that their link opens, and closing empties the address', async ({
  page,
}) => {
  const [first, ...rest] = readdirSync(RUN).map((name) =>
    nginx.at('exposed', `${basename(RUN)}/${name}`),
  );
  await page.goto(linkTo(first!));
  await waitForMark(page, 'listed');
  await openUrl(page, rest.join('\n'));
  await expect(page.getByRole('dialog')).toBeHidden();
  expect(await exportReport(page)).toEqual(await commandReport(RUN));
  await page.reload();
  await waitForMark(page, 'scanned');
  expect(await exportReport(page)).toEqual(await commandReport(RUN));
  await page.getByRole('button', { name: 'Open', exact: true }).click();
  await page.getByRole('button', { name: 'Close all' }).click();
  await expect(page).toHaveURL(nginx.app);
});

for (const [prefix, file, message] of [
  ['closed', 'model.safetensors', /\(CORS\)\. Allow http:\/\/127/],
  ['denied', 'model.safetensors', /403: access is denied/],
  ['exposed', 'nothing.safetensors', /404: there is no such file/],
  ['whole', 'huge.safetensors', /ignores range requests/],
] as const) {
  test(`/${prefix}/${file} says what to do`, async ({ page }) => {
    await page.goto(nginx.app);
    await openUrl(page, nginx.at(prefix, file));
    await expect(page.getByRole('dialog').getByRole('alert')).toHaveText(message);
  });
}

test('a file that is rewritten while open gives no values', async ({ page }) => {
  const path = join(nginx.files, 'changing.safetensors');
  copyFileSync(join(nginx.files, 'model.safetensors'), path);
  utimesSync(path, 1e9, 1e9);
  await page.goto(linkTo(nginx.at('hidden', 'changing.safetensors')));
  await waitForMark(page, 'listed');
  writeWeights(path, transformer(48 * MiB, 'F32', 256), 'F32', 5);
  const { tensors } = (await exportReport(page)).checkpoints[0];
  expect(tensors.at(-1).unreadable).toMatch(/changed or deleted on its host/);
});
