// What is made to be sent: the HTML file, a copied finding, and links that must give nothing away.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { inflateSync } from 'node:zlib';
import { expect, type Page } from '@playwright/test';
import { commandReport, runCommand } from '../test/support/command';
import { entriesOf, inputOf } from '../test/support/fixtures';
import { sendFile, startHost } from '../test/support/host';
import { SECRET, USER, writeLeakyCheckpoint } from '../test/support/secrets';
import { bytesOf, safetensors } from '../test/support/writers';
import {
  downloaded,
  exportReport,
  openCase,
  openPaths,
  showTab,
  waitForMark,
} from './support/page';
import { copied, test } from './support/sharing';

const PRIVATE = new RegExp(`${SECRET}|${USER}`);
const [RUN] = entriesOf('run-spike-then-nan') as [string];

async function openOffline(page: Page, path: string) {
  const faults: string[] = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => message.type() === 'error' && faults.push(message.text()));
  page.on(
    'request',
    (request) => /^(blob|data):|\.html/.test(request.url()) || faults.push(request.url()),
  );
  await page.context().setOffline(true);
  await page.goto(pathToFileURL(path).href);
  await waitForMark(page, 'scanned');
  return faults;
}

async function saved(page: Page, button: string) {
  return downloaded(page, () => page.getByRole('button', { name: button }).click());
}

test('the HTML file opens offline on its view, with the same findings and the comparison that it asks for', async ({
  page,
  scratch,
}) => {
  const { checkpoints, findings, verdict } = await commandReport(RUN);
  const [first, third] = [checkpoints[0], checkpoints[2]];
  const tensor = first.tensors.find(({ shape }) => shape.length === 2).name;
  const view = { tab: 'compare', tensor, against: first.label, checkpoint: third.label };
  const out = join(scratch, 'run.html');
  const exported = await runCommand(
    'export',
    RUN,
    '--out',
    out,
    '--view',
    `${new URLSearchParams(view)}`,
  );
  expect([exported.code, exported.stderr]).toEqual([0, '']);

  const faults = await openOffline(page, out);
  await expect(page.getByRole('tab', { selected: true })).toHaveText('Compare');
  await waitForMark(page, 'heatmap-drawn');
  expect(await exportReport(page)).toMatchObject({ findings, verdict });
  await showTab(page, 'Changes');
  await expect(page.getByText(/cannot be compared|unknown|not measured/i)).toHaveCount(0);
  for (const tab of await page.getByRole('tab').all()) {
    await tab.click();
    await expect(page.locator('[data-state=loading], [data-state=error]')).toHaveCount(0);
  }
  await page.reload();
  await waitForMark(page, 'scanned');

  // Nothing leads to a manual or a wheel, which do not lie beside it.
  await page.keyboard.press('Control+k');
  await page.keyboard.type('manual');
  await expect(page.getByRole('dialog')).toBeVisible();
  await expect(page.getByRole('option', { name: /^Manual/ })).toHaveCount(0);
  await page.keyboard.press('Escape');
  await page.getByRole('button', { name: 'Open', exact: true }).click();
  await page.getByRole('button', { name: 'Close all' }).click();
  await expect(page.getByText('Drop a checkpoint, or a whole run')).toBeVisible();
  await expect(page.getByRole('link')).toHaveCount(0);
  expect(faults).toEqual([]);
});

test('Share lists what it holds, and neither its files nor its link hold a secret', async ({
  page,
  visit,
  scratch,
}) => {
  await openPaths(page, [writeLeakyCheckpoint(scratch)]);
  await waitForMark(page, 'scanned');
  const link = await copied(page, 'link');
  const carried = inflateSync(Buffer.from(link.split('data=')[1]!, 'base64url')).toString('latin1');
  expect(link + carried).not.toMatch(PRIVATE);
  expect(carried).toContain('pad_token_id');
  const theirs = await visit(link);
  await waitForMark(theirs, 'scanned');
  expect((await exportReport(theirs)).checkpoints).toEqual((await exportReport(page)).checkpoints);

  await page.getByRole('button', { name: 'Share', exact: true }).click();
  const dialog = page.getByRole('dialog');
  await expect(dialog).toContainText(
    /no weights or inputs[^]*Left out of all of these: .*hub_token/,
  );
  const weight = Buffer.from(Float32Array.of(0.123).buffer);
  const summary = await saved(page, 'Save summary');
  expect([PRIVATE.test(summary.toString('latin1')), summary.includes(weight)]).toEqual([
    false,
    false,
  ]);
  await dialog.getByRole('checkbox', { name: 'Include values' }).check();
  const whole = await saved(page, 'Save summary');
  expect([PRIVATE.test(whole.toString('latin1')), whole.includes(weight)]).toEqual([false, true]);

  const html = await saved(page, 'Save HTML file');
  expect(PRIVATE.test(html.toString())).toBe(false);
  writeFileSync(join(scratch, 'run.html'), html);
  expect(await openOffline(theirs, join(scratch, 'run.html'))).toEqual([]);
  await showTab(theirs, 'Tensor');
  await theirs.getByRole('button', { name: 'Next NaN' }).click();
  await expect(theirs.getByRole('button', { name: 'Find' })).toBeVisible();
});

test('a link holds the signature of an address only when asked to', async ({ page }) => {
  const model = readFileSync(entriesOf('safetensors-cnn')[0]!);
  const host = await startHost((request, response) => {
    response.setHeader('Access-Control-Allow-Origin', '*');
    sendFile(request, response, model);
  });
  await page.goto(
    `./?${new URLSearchParams({ url: `${host.url}/m.safetensors?X-Amz-Signature=${SECRET}` })}`,
  );
  await waitForMark(page, 'scanned');
  expect((await copied(page, 'link')) + (await copied(page, 'command'))).not.toContain(SECRET);
  await page.getByRole('button', { name: 'Share', exact: true }).click();
  await page.getByRole('checkbox', { name: 'Include the signatures' }).check();
  await expect(page.getByRole('textbox', { name: 'The link' })).toHaveValue(new RegExp(SECRET));
  host.close();
});

test('a token that is typed opens a private repository, and stays out of the link', async ({
  page,
}) => {
  // Larger than the first request, so that the scan's workers need the token too.
  const model = bytesOf(safetensors([{ name: 'w', count: 2 ** 18, head: [1] }]));
  const token = `hf_${SECRET.repeat(5)}`;
  await page.context().route('https://huggingface.co/**', async (route) => {
    const { authorization, range = '' } = route.request().headers();
    const headers = { 'Access-Control-Allow-Origin': '*', 'Access-Control-Expose-Headers': '*' };
    if (authorization !== `Bearer ${token}`) return route.fulfill({ status: 401, headers });
    if (!range)
      return route.fulfill({ headers, json: [{ type: 'file', path: 'model.safetensors' }] });
    const [first, last] = range.match(/\d+/g)!.map(Number) as [number, number];
    const body = model.subarray(first, last + 1);
    const sent = `bytes ${first}-${first + body.length - 1}/${model.length}`;
    return route.fulfill({ status: 206, headers: { ...headers, 'Content-Range': sent }, body });
  });
  await page.goto('./');
  await page.getByRole('button', { name: /Open URL/ }).click();
  await page.getByRole('textbox', { name: 'Addresses' }).fill('huggingface.co/org/private');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('alert')).toContainText('give a token');
  await page.getByLabel('Hugging Face token').fill(token);
  await page.keyboard.press('Enter');
  await waitForMark(page, 'scanned');
  expect((await exportReport(page)).checkpoints[0].tensors[0].zeros).toBe(2 ** 18 - 1);
  const stored = await page.evaluate(() => JSON.stringify([localStorage, sessionStorage]));
  expect(stored + page.url() + (await copied(page, 'link'))).not.toContain(SECRET);
});

test('Copy finding gives Markdown and a picture', async ({ page }) => {
  await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  await openCase(page, 'run-spike-then-nan');
  const findings = page.getByRole('region', { name: 'Findings' });
  await findings.getByRole('button', { name: /NaN/ }).first().click();
  await findings.getByRole('button', { name: 'Copy finding' }).click();
  await expect(findings.getByRole('status')).toHaveText('Copied as Markdown and as a picture.');
  const { text, width } = await page.evaluate(async () => {
    const [item] = await navigator.clipboard.read();
    const picture = await createImageBitmap(await item!.getType('image/png'));
    return { text: await (await item!.getType('text/plain')).text(), width: picture.width };
  });
  expect(text).toMatch(/^\*\*❌ Error: .*NaN[^]*From ckptscope/);
  expect(width).toBeGreaterThan(1000);
});

test('a summarised recording shows the first values of its nodes, where values were asked for', async ({
  page,
  scratch,
}) => {
  const { checkpoints } = await commandReport(inputOf('recording-v1'));
  const out = join(scratch, 'recording.html');
  await runCommand('export', inputOf('recording-v1'), '--out', out, '--with-values');
  expect(await openOffline(page, out)).toEqual([]);
  expect((await exportReport(page)).checkpoints).toEqual(checkpoints);
});
