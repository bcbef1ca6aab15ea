import { once } from 'node:events';
import { copyFileSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { request, type IncomingMessage, type RequestOptions } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { expect } from '@playwright/test';
import { unpack } from 'msgpackr';
import { MiB, transformer, writeWeights } from '../bench/weights';
import { commandReport, runCommand, startServing } from '../test/support/command';
import { entriesOf } from '../test/support/fixtures';
import { sendFile, startHost } from '../test/support/host';
import { exportReport, waitForMark } from './support/page';
import { test } from './support/sharing';

let serving: Awaited<ReturnType<typeof startServing>>;
test.afterEach(() => serving?.stop());

/** Sends the path as it is written, which `fetch` would tidy. */
async function ask(path: string, options: RequestOptions = {}, body?: string) {
  const [answer] = (await once(
    request(serving.link, { path, ...options }).end(body),
    'response',
  )) as [IncomingMessage];
  return { status: answer.statusCode, headers: answer.headers, body: await buffer(answer) };
}

const servedFiles = async (): Promise<string[]> =>
  unpack((await ask('/served.ckptscope')).body).origins.flatMap(({ path }) =>
    path ? `/${path}` : [],
  );

test('the command scans, only the values looked at travel, and new checkpoints join', async ({
  page,
  scratch,
}) => {
  const write = (step: number) =>
    writeWeights(
      join(scratch, `step_${step}.safetensors`),
      transformer(48 * MiB, 'F32', 256),
      'F32',
      step,
    );
  for (const step of [1, 2]) write(step);
  serving = await startServing([scratch]);
  let travelled = 0;
  page.on('response', (response) => {
    if (response.url().includes('/files/'))
      travelled += Number(response.headers()['content-length']);
  });
  await page.goto(`${serving.link}#tab=tensor&tensor=layers.3.attention.out.weight`);
  await waitForMark(page, 'heatmap-drawn');
  expect(await exportReport(page)).toEqual(await commandReport(scratch));

  write(3);
  await expect(page.getByText('step_3').first()).toBeVisible();
  expect(await exportReport(page)).toEqual(await commandReport(scratch));
  expect(page.url()).toContain('tensor=layers.3.attention.out.weight');
  expect(travelled).toBeGreaterThan(0);
  expect(travelled).toBeLessThan(4 * MiB);

  await serving.stop();
  await expect(page.getByText(/command does not answer/)).toBeVisible();
});

for (const name of ['rust-exec-json-gzip', 'odd-torch-deflated', 'safetensors-edge-values']) {
  test(`${name} is served with its values and its report`, async ({ page }) => {
    serving = await startServing(entriesOf(name));
    await page.goto(`${serving.link}#tab=tensor`);
    await waitForMark(page, 'heatmap-drawn');
    const report = await commandReport(...entriesOf(name));
    expect(await exportReport(page)).toEqual(report);
    // This measures again, from the values that are served.
    expect(await commandReport(`${serving.link}served.ckptscope`)).toEqual(report);
  });
}

test('a served URL needs no CORS, and its large scan waits for the user', async ({
  page,
  scratch,
}) => {
  const path = join(scratch, 'model.safetensors');
  writeWeights(path, transformer(48 * MiB, 'F32', 256));
  const bytes = readFileSync(path);
  const host = await startHost((asked, response) => sendFile(asked, response, bytes));
  serving = await startServing([`${host.url}/model.safetensors`]);
  await page.goto(serving.link);
  await expect(page.getByRole('button', { name: /^Fetch and scan 50/ })).toBeVisible();
  expect(host.requests).toHaveLength(1);
  expect(await exportReport(page)).toEqual(await commandReport(path));
  host.close();
});

test('the server gives the checkpoints by range, and nothing else', async ({ scratch }) => {
  const [model] = entriesOf('safetensors-cnn') as [string];
  const bytes = readFileSync(model);
  const [snapshot, outside] = ['snapshot', 'outside'].map((name) => join(scratch, name)) as [
    string,
    string,
  ];
  for (const folder of [snapshot, outside]) mkdirSync(folder);
  copyFileSync(model, join(outside, 'blob'));
  symlinkSync(join(outside, 'blob'), join(snapshot, 'model é#.safetensors'));
  symlinkSync(outside, join(snapshot, 'folder'));
  writeFileSync(join(snapshot, 'notes.txt'), 'private');
  serving = await startServing([snapshot]);
  expect(new URL(serving.link).hostname).toBe('127.0.0.1');

  const files = await servedFiles();
  expect(files).toHaveLength(1);
  const file = files[0]!.split('/').map(encodeURIComponent).join('/');
  const part = await ask(file, { headers: { Range: 'bytes=100-199' } });
  expect([part.status, part.headers['content-range']]).toEqual([
    206,
    `bytes 100-199/${bytes.length}`,
  ]);
  expect(part.body).toEqual(bytes.subarray(100, 200));
  expect(part.headers['access-control-allow-origin']).toBeUndefined();
  expect((await ask(file, { headers: { Range: 'bytes=-7' } })).body).toEqual(bytes.subarray(-7));
  expect((await ask(file, { headers: { Range: `bytes=${bytes.length}-` } })).status).toBe(416);
  expect((await ask(file)).body.equals(bytes)).toBe(true);

  const beside = file.replace(/[^/]*$/, '');
  for (const path of [
    `${beside}notes.txt`,
    `${beside}../../outside/blob`,
    join(outside, 'blob'),
    '/../package.json',
    '/%2e%2e/package.json',
    '/%',
  ])
    expect((await ask(path)).status, path).toBe(404);
  for (const [host, status] of [
    ['rebound.test', 403],
    ['localhost.rebound.test', 403],
    ['localhost:9000', 200],
  ] as const)
    for (const path of ['/', file])
      expect((await ask(path, { headers: { host } })).status, host).toBe(status);
  expect((await ask(file, { method: 'PUT' })).status).toBe(405);
  for (const [type, body] of [
    ['text/plain', '{"chains":[],"urgent":true}'],
    ['application/json', '{"chains":[[7]]}'],
  ])
    expect(
      (await ask('/measure', { method: 'POST', headers: { 'content-type': type } }, body)).status,
    ).toBe(400);

  const taken = await runCommand(snapshot, '--port', new URL(serving.link).port);
  expect([taken.code, taken.stderr]).toEqual([2, expect.stringMatching(/is in use/)]);

  rmSync(join(outside, 'blob'));
  writeFileSync(join(outside, 'blob'), bytes.toReversed());
  expect([404, 410]).toContain((await ask(file)).status);
});
