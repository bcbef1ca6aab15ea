import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { sendFile, startHost, type Handler } from '../../../test/support/host';
import { httpSource } from './source';
import { urlOrigin } from './probe';
import { collect } from '../source';
import { takeFetched } from './traffic';

const MiB = 2 ** 20;
/** Every four bytes hold their own place, so bytes from a wrong place never pass. */
const FILE = new Uint8Array(Uint32Array.from({ length: MiB }, (_, at) => at).buffer);
const OTHER = FILE.map((byte) => ~byte);

async function hosted(handler: Handler = (request, response) => sendFile(request, response, FILE)) {
  const host = await startHost(handler);
  onTestFinished(() => host.close());
  const url = `${host.url}/file`;
  return { ...host, url, open: async () => httpSource(await urlOrigin(url)) };
}

async function expectRight(source, offset = 2 * MiB + 3, length = 1000) {
  const bytes = await source.read(offset, length);
  expect(source.size).toBe(FILE.length);
  expect(Buffer.compare(bytes, FILE.subarray(offset, offset + length))).toBe(0);
}

test('any ranges, read together or streamed, give their own bytes', async () => {
  const source = await (await hosted()).open();
  const range = fc
    .tuple(fc.nat(FILE.length), fc.oneof(fc.nat(20_000), fc.nat(2 * MiB)))
    .map(([offset, length]) => [offset, Math.min(length, FILE.length - offset)]);
  await fc.assert(
    fc.asyncProperty(fc.array(range, { minLength: 1, maxLength: 5 }), async (ranges) => {
      await Promise.all(ranges.map(([offset, length]) => expectRight(source, offset, length)));
      const [[offset, length]] = ranges;
      const streamed = await collect(source.stream(offset, length), length);
      expect(Buffer.compare(streamed, FILE.subarray(offset, offset + length))).toBe(0);
    }),
    { seed: 1, numRuns: 40 },
  );
  await expect(source.read(FILE.length - 1, 2)).rejects.toMatchObject({ kind: 'truncated' });
});

describe('requests', () => {
  test('the first one brings the size and the header, and is counted', async () => {
    const host = await hosted();
    takeFetched();
    await expectRight(await host.open(), 8, 100_000);
    expect(host.requests).toHaveLength(1);
    expect(takeFetched()).toBe(256 * 1024);
  });

  test('reads that lie near each other share one', async () => {
    const host = await hosted();
    const source = await host.open();
    await Promise.all(
      Array.from({ length: 50 }, (_, at) => expectRight(source, MiB + at * 20_000, 30)),
    );
    await expectRight(source, MiB + 10_000, 30);
    expect(host.requests).toHaveLength(2);
  });

  test('a walk in small steps takes few', async () => {
    const host = await hosted();
    const source = await host.open();
    for (let offset = MiB; offset < 3 * MiB; offset += 5000) await expectRight(source, offset, 100);
    expect(host.requests.length).toBeLessThan(8);
  });

  test('a cancelled read leaves another of the same bytes working', async () => {
    const controller = new AbortController();
    const host = await hosted((request, response) => {
      if (host.requests.length === 2) setTimeout(() => controller.abort(), 50);
      else sendFile(request, response, FILE);
    });
    const source = await host.open();
    const cancelled = expect(source.read(MiB, 10, controller.signal)).rejects.toThrow(/abort/);
    await expect.poll(() => host.requests.length, { interval: 1 }).toBe(2);
    await Promise.all([cancelled, expectRight(source, MiB, 10)]);
  });
});

describe('the size, where Content-Range is hidden', () => {
  const heads = {
    right: (response) => response.writeHead(200, { 'Content-Length': FILE.length }).end(),
    gzipped: (response) => response.writeHead(200, { 'Content-Length': MiB }).end(),
    'too long': (response) => response.writeHead(200, { 'Content-Length': 9 * MiB }).end(),
    refused: (response) => response.writeHead(403).end(),
  };
  test.each(Object.keys(heads))('is right when HEAD is %s', async (head) => {
    const host = await hosted((request, response) =>
      request.method === 'HEAD'
        ? heads[head](response)
        : sendFile(request, response, FILE, { hidesContentRange: true }),
    );
    await expectRight(await host.open(), FILE.length - 10, 10);
  });
});

describe('hosts that give the right result in the end', () => {
  test('one that ignores ranges', async () => {
    const host = await hosted((_, response) => response.end(FILE));
    await expectRight(await host.open());
    expect(host.requests).toHaveLength(1);
    await expectRight(
      httpSource({ kind: 'url', id: 'of a site', url: host.url, size: FILE.length }),
    );
  });

  test('one that stores the file with a Content-Encoding', async () => {
    const stored = gzipSync(FILE);
    const host = await hosted((request, response) => {
      response.setHeader('Content-Encoding', 'gzip');
      sendFile(request, response, stored);
    });
    await expectRight(await host.open());
  });

  test('one that keeps dropping the connection', async () => {
    const host = await hosted((request, response) =>
      sendFile(request, response, FILE, { dropsAfter: 300_001 }),
    );
    await expectRight(await host.open(), MiB, 2 * MiB);
    expect(new Set(host.requests.map(({ range }) => range)).size).toBeGreaterThan(6);
  });

  test('one that is busy, and says for how long', async () => {
    const times: number[] = [];
    const host = await hosted((request, response) => {
      const turn = times.push(performance.now());
      if (turn === 1) response.writeHead(429, { 'Retry-After': '1' }).end();
      else if (turn === 2) response.writeHead(503).end();
      else sendFile(request, response, FILE);
    });
    await expectRight(await host.open());
    expect(times[1] - times[0]).toBeGreaterThan(900);
    expect(times[2] - times[1]).toBeGreaterThan(300);
  });

  test('one that redirects to an address that expires', async () => {
    let ticket = 1;
    const host = await hosted((request, response) => {
      if (request.url === '/file') response.writeHead(302, { Location: `/signed/${ticket}` }).end();
      else if (request.url === `/signed/${ticket}`) sendFile(request, response, FILE);
      else response.writeHead(403).end();
    });
    const source = await host.open();
    await expectRight(source, MiB);
    ticket++;
    await expectRight(source, 3 * MiB);
    expect(host.requests.map(({ url }) => url).join(' ')).toBe(
      '/file /signed/1 /signed/1 /signed/1 /file /signed/2',
    );
  });

  test('an empty file', async () => {
    const host = await hosted((request, response) => sendFile(request, response, new Uint8Array()));
    expect((await host.open()).size).toBe(0);
  });
});

describe('failures say what to do', () => {
  test.each([
    [403, /access is denied.*fresh signed address/],
    [404, /no such file.*Check the address/],
  ])('%i, without another try', async (status, message) => {
    const host = await hosted((_, response) => response.writeHead(status).end());
    await expect(host.open()).rejects.toThrow(message);
    expect(host.requests).toHaveLength(1);
  });

  test('a host that never answers, after five tries', async () => {
    const host = await hosted((_, response) => response.destroy());
    await expect(host.open()).rejects.toThrow(/did not answer/);
    expect(host.requests).toHaveLength(5);
  });

  test('a large file without ranges, before it is fetched', async () => {
    const host = await hosted((_, response) =>
      response.writeHead(200, { 'Content-Length': 2 ** 32 }).write('.'),
    );
    await expect(host.open()).rejects.toThrow(/ignores range requests.*Download it/);
  });

  const afterwards: Record<string, [Handler, RegExp]> = {
    'is rewritten': [
      (request, response) => sendFile(request, response, OTHER, { etag: '"2"' }),
      /changed/,
    ],
    'has another size': [
      (request, response) => sendFile(request, response, OTHER.subarray(1)),
      /changed/,
    ],
    'is cut short': [
      (request, response) => sendFile(request, response, OTHER.subarray(0, 9)),
      /changed/,
    ],
    'is deleted': [(request, response) => sendFile(request, response, undefined), /deleted/],
    'becomes a login page': [(_, response) => response.end('<html>'), /changed/],
    'is sent from another place': [
      (request, response) =>
        sendFile({ headers: { range: 'bytes=0-8191' } } as typeof request, response, FILE),
      /other bytes/,
    ],
  };
  test.each(Object.keys(afterwards))('a file that %s while open gives no values', async (fault) => {
    const [handler, message] = afterwards[fault];
    const host = await hosted((request, response) =>
      host.requests.length === 1 ? sendFile(request, response, FILE) : handler(request, response),
    );
    await expect((await host.open()).read(MiB, 10)).rejects.toThrow(message);
  });

  test('a file that changes while the connection is down is not pieced together', async () => {
    const host = await hosted((request, response) =>
      host.requests.length <= 2
        ? sendFile(request, response, FILE, { dropsAfter: MiB })
        : sendFile(request, response, OTHER, { etag: '"2"' }),
    );
    await expect((await host.open()).read(MiB, 2 * MiB)).rejects.toThrow(/changed/);
  });
});
