// Every address here is on loopback, and the command's environment is made from nothing.
import { execFile, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createServer, request as forward } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { GetObjectCommand } from '@aws-sdk/client-s3';
import { getSignedUrl } from '@aws-sdk/s3-request-presigner';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { filesAt } from '../src/cli/files';
import { commandReport } from './support/command';
import { COMMAND, entriesOf } from './support/fixtures';
import { sendFile, startHost } from './support/host';
import { bytesOf, safetensors } from './support/writers';
import { BUCKET, hasSeaweed, OWNER, READER, startSeaweed } from './support/seaweed';

const run = (env: object, ...args: string[]) =>
  new Promise<{ code: unknown; stdout: string; stderr: string }>((resolve) =>
    execFile(
      process.execPath,
      [COMMAND, ...args],
      { env: { AWS_EC2_METADATA_DISABLED: 'true', ...env }, maxBuffer: 2 ** 28 },
      (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr }),
    ),
  );

/** Without what follows from the names of the folders. */
const measured = ({ checkpoints, deltas, findings }) => [
  checkpoints.map(({ tensors, step }) => [step, tensors]),
  deltas,
  findings.map(({ kind }) => kind),
];

async function expectReportOf(name: string, env: object, ...addresses: string[]) {
  const { stdout, stderr } = await run(env, 'report', ...addresses);
  expect(stderr).toBe('');
  expect(measured(JSON.parse(stdout))).toEqual(measured(await commandReport(...entriesOf(name))));
}

/** Leads every tunnel to one port of this computer, whatever host is asked for. */
async function startProxy(port: number) {
  const asked: string[] = [];
  const server = createServer().on('connect', ({ url }, socket) => {
    asked.push(url);
    const target = connect(port, '127.0.0.1', () => socket.write('HTTP/1.1 200 OK\r\n\r\n'));
    for (const end of [socket, target]) end.on('error', () => undefined);
    socket.pipe(target).pipe(socket);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { url: `http://127.0.0.1:${server.address().port}`, asked };
}

describe.skipIf(!hasSeaweed)('a bucket', () => {
  let store;
  const keys = new Map<string, string[]>();
  const as = ({ accessKeyId, secretAccessKey }) => ({
    ...anonymous(),
    AWS_ACCESS_KEY_ID: accessKeyId,
    AWS_SECRET_ACCESS_KEY: secretAccessKey,
  });
  const anonymous = () => ({ HOME: store.folder, AWS_ENDPOINT_URL: store.endpoint });

  beforeAll(async () => {
    store = await startSeaweed();
    const cases = {
      'run-spike-then-nan': 'a b+c#1',
      'safetensors-sharded': 'sharded',
      'safetensors-shard-missing': 'sharded2',
    };
    for (const [name, prefix] of Object.entries(cases)) {
      const files = await filesAt(entriesOf(name));
      keys.set(
        name,
        files.map(({ path }) => `${prefix}/${path}`),
      );
      for (const { path, origin } of files)
        await store.put(`${prefix}/${path}`, readFileSync(origin.path));
    }
  }, 300_000);
  afterAll(() => store?.stop());

  test('opens a prefix as the folder that it was', async () => {
    await expectReportOf('run-spike-then-nan', as(OWNER), `s3://${BUCKET}/a b+c#1`);
  });

  test('is listed page by page, with a profile that names the endpoint', async () => {
    // A store may give shorter pages than were asked for.
    const pager = await startHost((request, response) => {
      const { url, method, headers } = request;
      const passed = forward(store.endpoint + url, { method, headers }, async (answer) => {
        if (!url.includes('list-type'))
          return void answer.pipe(response.writeHead(answer.statusCode, answer.headers));
        const entries = Buffer.concat(await answer.toArray())
          .toString()
          .match(/<Contents>.*?<\/Contents>/g);
        const isFirst = !url.includes('continuation-token');
        const next = `<NextContinuationToken>${/<Key>(.*?)</.exec(entries[0])[1]}</NextContinuationToken>`;
        response.end(
          `<ListBucketResult>${isFirst ? entries[0] + next : entries.join('')}</ListBucketResult>`,
        );
      });
      request.pipe(passed);
    });
    onTestFinished(() => pager.close());
    const config = join(store.folder, 'config');
    const { accessKeyId, secretAccessKey } = OWNER;
    writeFileSync(
      config,
      `[profile lab]\nendpoint_url=${pager.url}\naws_access_key_id=${accessKeyId}\naws_secret_access_key=${secretAccessKey}\n`,
    );
    const env = { HOME: store.folder, AWS_CONFIG_FILE: config, AWS_PROFILE: 'lab' };
    await expectReportOf('safetensors-sharded', env, `s3://${BUCKET}/sharded`);
    expect(pager.requests.filter(({ url }) => url.includes('list-type'))).toHaveLength(2);
  });

  test('opens an index for one who may not list, and finds its shard missing', async () => {
    const index = keys.get('safetensors-shard-missing').find((key) => key.endsWith('index.json'));
    await expectReportOf('safetensors-shard-missing', as(READER), `s3://${BUCKET}/${index}`);
  });

  test('opens by signed addresses, none of which reaches the site', async () => {
    const signed = await Promise.all(
      keys
        .get('safetensors-sharded')
        .map((Key) => getSignedUrl(store.client, new GetObjectCommand({ Bucket: BUCKET, Key }))),
    );
    await expectReportOf('safetensors-sharded', anonymous(), ...signed);
    const out = join(store.folder, 'site');
    await run(anonymous(), 'export', ...signed, '--out', out);
    expect(readFileSync(join(out, 'summary.ckptscope'), 'latin1')).not.toContain('X-Amz');
    const alone = await run(
      anonymous(),
      'report',
      signed.find((address) => address.includes('index.json')),
    );
    expect(alone.stderr).toMatch(/^[^?]*A signature covers one file/);
  });

  test('is reached through a proxy', async () => {
    const proxy = await startProxy(Number(new URL(store.endpoint).port));
    await expectReportOf(
      'safetensors-sharded',
      { ...as(OWNER), HTTP_PROXY: proxy.url },
      `s3://${BUCKET}/sharded/`,
    );
    expect(proxy.asked.length).toBeGreaterThan(0);
  });

  test.each([
    ['no credentials', anonymous, `${BUCKET}/sharded`, /no credentials for S3/],
    [
      'a wrong secret',
      () => as({ ...OWNER, secretAccessKey: 'wrong' }),
      `${BUCKET}/sharded/`,
      /403: SignatureDoesNotMatch/,
    ],
    ['a missing key', () => as(OWNER), `${BUCKET}/none`, /404: there is no such file/],
    ['a missing bucket', () => as(OWNER), 'none', /NoSuchBucket/],
  ])('names %s', async (_, env, path, message) => {
    expect(await run(env(), 'report', `s3://${path}`)).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(message),
    });
  });
});

describe('a host with a certificate of its own', () => {
  const model = readFileSync(entriesOf('safetensors-cnn')[0]);
  let folder, server, certificate, identity, address;

  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), 'ckptscope-'));
    certificate = join(folder, 'cert.pem');
    const args =
      'req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1,DNS:huggingface.co,DNS:cdn.test -keyout key.pem -out cert.pem';
    execFileSync('openssl', args.split(' '), { cwd: folder, stdio: 'ignore' });
    identity = {
      key: readFileSync(join(folder, 'key.pem')),
      cert: readFileSync(certificate),
    };
    server = createSecureServer(identity, (request, response) =>
      sendFile(request, response, model),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    address = `https://127.0.0.1:${server.address().port}/model.safetensors`;
  });
  afterAll(() => {
    server.close();
    rmSync(folder, { recursive: true });
  });

  test('is named as not trusted', async () => {
    expect((await run({}, 'report', address)).stderr).toMatch(
      /certificate of 127.0.0.1:\d+ is not trusted: self.signed.*NODE_EXTRA_CA_CERTS/,
    );
  });

  test('is reached through HTTPS_PROXY, unless NO_PROXY names it', async () => {
    const proxy = await startProxy(server.address().port);
    const env = { NODE_EXTRA_CA_CERTS: certificate, HTTPS_PROXY: proxy.url };
    await expectReportOf('safetensors-cnn', { ...env, NO_PROXY: 'other.test,127.0.0.1' }, address);
    expect(proxy.asked).toEqual([]);
    await expectReportOf('safetensors-cnn', env, address);
    expect(proxy.asked).toContain(new URL(address).host);
  });

  test('stands in for Hugging Face, which alone gets HF_TOKEN', async () => {
    const HF_TOKEN = 'made-up-and-of-no-known-form';
    // Larger than the first request, so that the scan's threads need the token too.
    const weights = bytesOf(safetensors([{ name: 'w', count: 2 ** 20, head: [1] }]));
    const heard = new Set<string>();
    const hub = createSecureServer(identity, (request, response) => {
      const { host, authorization } = request.headers;
      heard.add(`${host} ${authorization}`);
      if (host === 'cdn.test') return sendFile(request, response, weights);
      if (authorization !== `Bearer ${HF_TOKEN}`) return void response.writeHead(401).end();
      if (request.url!.startsWith('/api/'))
        return void response.end(JSON.stringify([{ type: 'file', path: 'vocab.safetensors' }]));
      response.writeHead(302, { Location: 'https://cdn.test/object' }).end();
    });
    await once(hub.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void hub.close());
    const proxy = await startProxy(hub.address().port);
    const env = { NODE_EXTRA_CA_CERTS: certificate, HTTPS_PROXY: proxy.url };
    const repository = 'https://huggingface.co/org/private';
    expect((await run(env, 'report', repository)).stderr).toMatch(/401.*HF_TOKEN/);
    const refused = await run({ ...env, HF_TOKEN: 'another-token' }, 'report', repository);
    expect(refused.stderr).toContain('401');
    expect(refused.stderr).not.toContain('another-token');

    heard.clear();
    const out = join(folder, 'out');
    const signedIn = (...args) => run({ ...env, HF_TOKEN }, ...args, '--cache', `${out}/cache`);
    const report = await signedIn('report', repository);
    const exported = await signedIn('export', repository, '--out', `${out}/site`);
    expect(JSON.parse(report.stdout).checkpoints[0].tensors[0].zeros).toBe(2 ** 20 - 1);
    expect(exported.code).toBe(0);
    expect(heard).toEqual(new Set([`huggingface.co Bearer ${HF_TOKEN}`, 'cdn.test undefined']));
    const written = readdirSync(out, { recursive: true })
      .map((name) => join(out, name))
      .filter((path) => statSync(path).isFile() && readFileSync(path).includes(HF_TOKEN));
    expect(written).toEqual([]);
    expect(JSON.stringify([report, exported])).not.toContain(HF_TOKEN);
  });
});
