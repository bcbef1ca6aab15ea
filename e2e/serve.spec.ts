import { once } from 'node:events';
import { copyFileSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer, request, type IncomingMessage, type RequestOptions } from 'node:http';
import { connect, createServer as createTcpServer } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { expect, type Page } from '@playwright/test';
import { MiB, transformer, writeWeights } from '../bench/weights';
import { decode, encode } from '../src/encodings/packed';
import { commandReport, runCommand, startServing } from '../test/support/command';
import { entriesOf } from '../test/support/fixtures';
import { sendFile, startHost } from '../test/support/host';
import { drifted, runOf, writeFiles } from '../test/support/runs';
import { downloaded, drop, exportReport, waitForMark } from './support/page';
import { copied, test } from './support/sharing';

let serving: Awaited<ReturnType<typeof startServing>>;
test.afterEach(() => serving?.stop());

const secretOf = (link: string) => new URL(link).searchParams.get('token')!;
const signed = (path: string) => `${path}?token=${secretOf(serving.link)}`;
const steady = (...steps: number[]) => runOf(steps, (step) => ({ w: drifted(step / 100) }));
const listed = (page: Page, label: string) => page.getByText(label, { exact: true }).first();

/** Sends the path as it is written, which `fetch` would tidy. */
async function ask(path: string, options: RequestOptions = {}, body?: Uint8Array) {
  const [answer] = (await once(
    request(serving.link, { path, ...options }).end(body),
    'response',
  )) as [IncomingMessage];
  return { status: answer.statusCode, headers: answer.headers, body: await buffer(answer) };
}

const POST = { method: 'POST', headers: { 'content-type': 'application/msgpack' } };
const NEWS = encode({ ask: 'news', page: 'test', answers: 0, wantsScan: false });

const servedFiles = async (): Promise<string[]> =>
  decode((await ask(signed('/ask'), POST, NEWS)).body).files.map(({ address }) => `/${address}`);

test('the command scans, only the values looked at travel, and of an arrival only what is new', async ({
  page,
  scratch,
}) => {
  const write = (step: number) =>
    writeWeights(
      join(scratch, `step_${step}.safetensors`),
      transformer(24 * MiB, 'F32', 128),
      'F32',
      step,
    );
  for (const step of [1, 2, 3, 4]) write(step);
  serving = await startServing([scratch]);
  const travelled = { files: 0, ask: 0 };
  page.on('response', (response) => {
    const route = new URL(response.url()).pathname.split('/')[1];
    if (route in travelled) travelled[route] += Number(response.headers()['content-length']);
  });
  await page.goto(`${serving.link}#tab=tensor&tensor=layers.3.attention.out.weight`);
  await waitForMark(page, 'heatmap-drawn');
  expect(await exportReport(page)).toEqual(await commandReport(scratch));
  const first = travelled.ask;

  write(5);
  await expect(listed(page, 'step_5')).toBeVisible();
  expect(await exportReport(page)).toEqual(await commandReport(scratch));
  expect(page.url()).toContain('tensor=layers.3.attention.out.weight');
  expect(travelled.ask - first).toBeLessThan(first / 2);
  expect(travelled.files).toBeGreaterThan(0);
  expect(travelled.files).toBeLessThan(4 * MiB);

  await serving.stop();
  await expect(page.getByText(/command does not answer/)).toBeVisible();
});

for (const name of ['rust-exec-json-gzip', 'odd-torch-deflated', 'safetensors-edge-values']) {
  test(`${name} is served with its values and its report`, async ({ page }) => {
    serving = await startServing(entriesOf(name));
    await page.goto(`${serving.link}#tab=tensor`);
    await waitForMark(page, 'heatmap-drawn');
    expect(await exportReport(page)).toEqual(await commandReport(...entriesOf(name)));
  });
}

test('a served page compares with a baseline, closes one checkpoint, and takes a dropped file', async ({
  page,
  scratch,
}) => {
  serving = await startServing(writeFiles(scratch, steady(10, 20, 30)));
  await page.goto(`${serving.link}#tab=changes&checkpoint=step_30&against=step_10&tensor=w`);
  // 1.3 against 1.1, which the scan does not compare.
  await expect(page.getByText(/0\.182|18\.2%|18%/).first()).toBeVisible();
  await page.getByRole('button', { name: /^Close .*step_30/ }).click();
  await drop(page, entriesOf('safetensors-cnn'));
  await expect
    .poll(async () => (await exportReport(page)).checkpoints.map(({ step }) => step))
    .toEqual([10, 20, null]);
});

test('a served URL needs no CORS, and its large scan lasts only while a page wants it', async ({
  page,
  scratch,
}) => {
  const path = join(scratch, 'model.safetensors');
  writeWeights(path, transformer(48 * MiB, 'F32', 256));
  const bytes = readFileSync(path);
  let isStalling = false;
  let waiting = 0;
  const host = await startHost((asked, response) => {
    if (!isStalling) return sendFile(asked, response, bytes);
    waiting++;
    response.on('close', () => waiting--);
  });
  serving = await startServing([`${host.url}/model.safetensors`]);
  const begin = async (tab: Page) => {
    await tab.getByRole('button', { name: /^Fetch and scan 50/ }).click();
    await expect.poll(() => waiting).toBeGreaterThan(0);
  };
  await page.goto(serving.link);
  await expect(page.getByRole('button', { name: /^Fetch and scan 50/ })).toBeVisible();
  expect(host.requests).toHaveLength(1);

  isStalling = true;
  await begin(page);
  await page.getByRole('banner').getByRole('button', { name: 'Cancel' }).click();
  await expect.poll(() => waiting).toBe(0);
  const other = await page.context().newPage();
  await other.goto(serving.link);
  await begin(other);
  await other.close();
  await expect.poll(() => waiting).toBe(0);

  isStalling = false;
  expect(await exportReport(page)).toEqual(await commandReport(path));
  host.close();
});

test.describe('the secret', () => {
  test('guards every request for data, and a page without it says where it is', async ({
    scratch,
    visit,
  }) => {
    serving = await startServing(writeFiles(scratch, steady(1)));
    const [file] = (await servedFiles()).map((address) => address.replace(/\?.*/, ''));
    for (const query of ['', '?token=', `?token=${'0'.repeat(64)}`]) {
      expect((await ask(`/ask${query}`, POST, NEWS)).status).toBe(401);
      for (const path of [file, '/renewal']) expect((await ask(path + query)).status).toBe(401);
    }
    const html = (await ask('/')).body.toString();
    for (const known of [scratch, secretOf(serving.link)]) expect(html).not.toContain(known);
    const stranger = await visit(new URL(serving.link).origin);
    await expect(stranger.getByText(/link that the ckptscope command printed/)).toBeVisible();
  });

  test('serves reloads and further tabs, and is in no address, link, cookie or Referer', async ({
    page,
    context,
    scratch,
  }) => {
    serving = await startServing(writeFiles(scratch, steady(1, 2)));
    const headers: Promise<object>[] = [];
    context.on('request', (sent) => headers.push(sent.allHeaders()));
    await page.goto(serving.link);
    await waitForMark(page, 'scanned');
    await page.reload();
    await waitForMark(page, 'scanned');
    const tab = await context.newPage();
    await tab.goto(page.url());
    await expect(listed(tab, 'step_2')).toBeVisible();

    const shown = [
      tab.url(),
      await copied(tab, 'link'),
      await copied(tab, 'command'),
      await exportReport(tab),
      await context.cookies(),
      await Promise.all(headers.splice(0)),
    ];
    expect(JSON.stringify(shown)).not.toContain(secretOf(serving.link));
  });

  test('is in no summary or HTML file that the page saves', async ({ page, scratch }) => {
    serving = await startServing(writeFiles(scratch, steady(1, 2)));
    await page.goto(serving.link);
    await waitForMark(page, 'scanned');
    await page.getByRole('button', { name: 'Share', exact: true }).click();
    const saved = async (name: string) =>
      (await downloaded(page, () => page.getByRole('button', { name }).click())).toString('latin1');
    for (const hasValues of [false, true]) {
      await page.getByRole('checkbox', { name: 'Include values' }).setChecked(hasValues);
      const html = await saved('Save HTML file');
      const held = atob(/id="ckptscope-held">([\w+/=]+)</.exec(html)![1]!);
      for (const text of [await saved('Save summary'), html, held]) {
        expect(text).toMatch(/step_2|ckptscope-held/);
        expect(text.includes(secretOf(serving.link))).toBe(false);
        expect(text.includes(new URL(serving.link).host)).toBe(false);
      }
    }
  });

  test('works through a tunnel to another port', async ({ page, scratch }) => {
    serving = await startServing(writeFiles(scratch, steady(1, 2)));
    const link = new URL(serving.link);
    const port = Number(link.port);
    const tunnel = createTcpServer((near) => {
      const far = connect(port, '127.0.0.1');
      for (const end of [near, far]) end.on('error', () => undefined);
      near.pipe(far).pipe(near);
    });
    await once(tunnel.listen(0, '127.0.0.1'), 'listening');
    link.host = `localhost:${tunnel.address().port}`;
    await page.goto(`${link.href}#tab=tensor`);
    await waitForMark(page, 'heatmap-drawn');
    tunnel.close();
  });

  test('is renewed in an open page after a restart, and is of no use to whoever had the port between', async ({
    page,
    scratch,
  }) => {
    const run = writeFiles(scratch, steady(1, 2));
    serving = await startServing(run);
    const { port } = new URL(serving.link);
    await page.goto(`${serving.link}#tab=tensor`);
    await waitForMark(page, 'heatmap-drawn');
    await serving.stop();

    const overheard = new Set<string>();
    const between = createServer(({ url }, response) => {
      overheard.add(secretOf(`http://localhost${url}`));
      response.writeHead(401, { 'Ckptscope-Salt': 'guess', Connection: 'close' }).end();
    });
    await once(between.listen(Number(port), '127.0.0.1'), 'listening');
    await expect.poll(() => overheard.size).toBe(2);
    between.closeAllConnections();
    await once(between.close(), 'close');

    writeFiles(scratch, steady(3));
    serving = await startServing([...run, '--port', port]);
    for (const secret of overheard)
      expect((await ask(`/renewal?token=${secret}`)).status).toBe(401);
    const values = page.waitForResponse((it) => it.url().includes('/files/') && it.ok());
    await listed(page, 'step_3').click();
    await values;
    await page.reload();
    await expect(listed(page, 'step_3')).toBeVisible();
  });
});

test('a watched folder waits, keeps what is deleted, and shows trouble in the title', async ({
  page,
  scratch,
}) => {
  const folder = join(scratch, 'run');
  mkdirSync(folder);
  serving = await startServing([folder]);
  await page.goto(serving.link);
  await expect(page.getByText('Waiting for the first checkpoint')).toBeVisible();
  writeFiles(scratch, steady(1, 2, 3));
  await listed(page, 'step_2').click();
  await waitForMark(page, 'scanned');
  const before = await exportReport(page);

  rmSync(join(folder, 'step_1.safetensors'));
  writeFiles(scratch, steady(2));
  writeFiles(
    scratch,
    runOf([4], () => ({ w: drifted(NaN) })),
  );
  await expect(page).toHaveTitle(/NaN.* · ckptscope/);
  const { checkpoints } = await exportReport(page);
  expect(checkpoints.map(({ gone }) => gone ?? false)).toEqual([true, false, false, false]);
  expect(checkpoints[0].tensors).toEqual(before.checkpoints[0].tensors);
  expect(page.url()).toContain('checkpoint=step_2');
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
  const file = files[0]!;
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

  for (const path of [
    '/files/notes.txt',
    '/files/../../outside/blob',
    join(outside, 'blob'),
    '/../package.json',
    '/%2e%2e/package.json',
    '/%',
  ])
    expect((await ask(signed(path))).status, path).toBe(404);
  for (const [host, status] of [
    ['rebound.test', 403],
    ['localhost.rebound.test', 403],
    ['localhost:9000', 200],
  ] as const)
    for (const path of ['/', file])
      expect((await ask(path, { headers: { host } })).status, host).toBe(status);
  expect((await ask(file, { method: 'PUT' })).status).toBe(405);
  const asText = { ...POST, headers: { 'content-type': 'text/plain' } };
  expect((await ask(signed('/ask'), asText, NEWS)).status).toBe(400);
  expect((await ask(signed('/ask'), POST, encode({ ask: 'measure', chains: [[7]] }))).status).toBe(
    400,
  );

  const taken = await runCommand(snapshot, '--port', new URL(serving.link).port);
  expect([taken.code, taken.stderr]).toEqual([2, expect.stringMatching(/is in use/)]);

  rmSync(join(outside, 'blob'));
  writeFileSync(join(outside, 'blob'), bytes.toReversed());
  expect([404, 410]).toContain((await ask(file)).status);
});
