import { readFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { entriesOf } from '../../../test/support/fixtures';
import { sendFile, startHost, type Handler } from '../../../test/support/host';
import { reportOf, scanInputs } from '../../../test/support/session';
import { filesAt } from '../../cli/files';
import { addressBelow, parseAddress } from '../../bytes/http/address';
import { setHubToken } from '../../bytes/http/network';
import { inputsOf } from './paths';
import { resolveAddresses } from './resolve';

/** Every request goes to one stand-in on loopback, with the host it was meant for as its first folder. */
async function standIn(handler: Handler) {
  const host = await startHost(handler);
  const realFetch = fetch;
  vi.stubGlobal('fetch', (url: string, init) =>
    realFetch(
      url.startsWith(`${host.url}/`) ? url : `${host.url}/${url.replace(/^\w+:\/\//, '')}`,
      init,
    ),
  );
  onTestFinished(() => {
    vi.unstubAllGlobals();
    host.close();
  });
  return host;
}

async function fixture(name: string) {
  const inputs = await filesAt(entriesOf(name));
  const files = new Map(inputs.map(({ path, origin }) => [path, readFileSync(origin.path)]));
  return { inputs, files };
}

async function open(...addresses: string[]) {
  const resolved = await resolveAddresses(addresses, new AbortController().signal);
  return {
    inputs: inputsOf(resolved.flatMap(({ files }) => files)),
    failures: resolved.flatMap(({ failures }) => failures),
  };
}

/** Without what follows from the names of the folders. */
async function measured(inputs) {
  const { checkpoints, deltas, findings, errors } = reportOf(await scanInputs(inputs));
  return [
    checkpoints.map(({ tensors, step }) => [step, tensors]),
    deltas,
    findings.map(({ kind }) => kind),
    errors,
  ];
}

const serving =
  (files: Map<string, Uint8Array>, prefix: string): Handler =>
  (request, response) =>
    sendFile(request, response, files.get(decodeURIComponent(request.url!).replace(prefix, '')));

describe('a file that names others', () => {
  test.each([
    ['safetensors-sharded', /index\.json$/],
    ['safetensors-shard-missing', /index\.json$/],
    ['dcp-two-ranks', /\.metadata$/],
    ['onnx-external-data', /\.onnx$/],
    ['tf-sliced', /\.index$/],
    ['keras-sharded', /\.json$/],
    ['orbax-nnx', /_CHECKPOINT_METADATA$/],
    ['orbax-uncompressed', /\/_METADATA$/],
    ['orbax-no-ocdbt', /_CHECKPOINT_METADATA$/],
  ])('%s opens as its folder does', async (name, entry) => {
    const { inputs, files } = await fixture(name);
    await standIn(serving(files, '/store.test/bucket/'));
    const remote = await open(
      `https://store.test/bucket/${[...files.keys()].find((path) => entry.test(path))}`,
    );
    expect(remote.failures).toEqual([]);
    expect(remote.inputs.length).toBeGreaterThan(1);
    expect(await measured(remote.inputs)).toEqual(await measured(inputs));
  });

  describe('in a bucket that answers 403', () => {
    async function bucket(name: string, signs: boolean) {
      const { inputs, files } = await fixture(name);
      const addressOf = (path: string) =>
        `/store.test/${path}${signs ? `?X-Amz-Signature=for-${path}` : ''}`;
      const objects = new Map([...files].map(([path, bytes]) => [addressOf(path), bytes]));
      await standIn((request, response) =>
        objects.has(request.url)
          ? sendFile(request, response, objects.get(request.url))
          : response.writeHead(403).end(),
      );
      const addresses = [...objects.keys()].map((address) => `https:/${address}`);
      return { inputs, addresses, index: addresses.find((address) => /index\.json/.test(address)) };
    }

    test('uses the signed addresses that were given, and asks for those that were not', async () => {
      const { inputs, addresses, index } = await bucket('safetensors-sharded', true);
      const remote = await open(...addresses);
      expect(remote.failures).toEqual([]);
      expect(await measured(remote.inputs)).toEqual(await measured(inputs));
      expect((await open(index)).failures).toEqual([
        expect.stringMatching(/^[^?]*\.safetensors: A signature covers one file/),
      ]);
    });

    test('finds a shard missing', async () => {
      const { inputs, index } = await bucket('safetensors-shard-missing', false);
      const remote = await open(index);
      expect(remote.failures).toEqual([]);
      expect(await measured(remote.inputs)).toEqual(await measured(inputs));
    });
  });

  test('reaches nothing outside its folder', async () => {
    const shards = [
      '../up.bin',
      '/root.bin',
      '//other.test/x.bin',
      'https://other.test/x.bin',
      '..\\up.bin',
      '%2e%2e/x.bin',
      'ok.bin',
    ];
    const index = JSON.stringify({ weight_map: Object.fromEntries(shards.entries()) });
    const host = await standIn(
      serving(new Map([['model.index.json', Buffer.from(index)]]), '/store.test/a/'),
    );
    await open('https://store.test/a/model.index.json');
    const asked = host.requests.map(({ url }) => url);
    expect(asked).toContain('/store.test/a/ok.bin');
    expect(asked.filter((url) => !url.startsWith('/store.test/a/'))).toEqual([]);
  });

  test.each(['..', 'a/../../b', '/a', '//h/a', 'https://h/a', 'a\\b', '', '\ud800'])(
    '%j is no path below',
    (path) => {
      expect(addressBelow('https://store.test/a/b', path)).toBeUndefined();
    },
  );
});

test('the files of a folder give the very report of the dropped folder', async () => {
  const { inputs, files } = await fixture('run-spike-then-nan');
  await standIn(serving(files, '/store.test/deep/2024/'));
  const remote = await open(
    ...[...files.keys()].map((path) => `https://store.test/deep/2024/${path}`),
  );
  expect(reportOf(await scanInputs(remote.inputs))).toEqual(reportOf(await scanInputs(inputs)));
});

test('one address that fails leaves the others, and its signature is not shown', async () => {
  await standIn(serving(new Map([['a.npy', Buffer.from('a')]]), '/store.test/'));
  const { inputs, failures } = await open(
    'https://store.test/a.npy',
    'https://store.test/b.npy?sig=secret',
  );
  expect(inputs.map(({ path }) => path)).toEqual(['a.npy']);
  expect(failures).toEqual([expect.stringMatching(/^https:\/\/store.test\/b.npy: .*404/)]);
});

describe('Hugging Face', () => {
  test('a repository is listed page by page, and its files read through redirects', async () => {
    const { inputs, files } = await fixture('safetensors-sharded');
    const byName = new Map([...files].map(([path, bytes]) => [path.split('/').at(-1)!, bytes]));
    const entries = [
      { type: 'directory', path: 'images', size: 0 },
      { type: 'file', path: 'README.md', size: 1 },
      ...[...byName].map(([path, { length }]) => ({ type: 'file', path, size: length })),
    ];
    const list = '/huggingface.co/api/models/org/tiny/tree/main?recursive=true';
    const host = await standIn((request, response) => {
      const url = request.url!;
      if (url.startsWith(list)) {
        const page = Number(/cursor=(\d+)/.exec(url)?.[1] ?? 0);
        if (page + 2 < entries.length)
          response.setHeader('Link', `<https:/${list}&cursor=${page + 2}>; rel="next"`);
        response.end(JSON.stringify(entries.slice(page, page + 2)));
      } else if (url.startsWith('/huggingface.co/org/tiny/resolve/main/')) {
        response.writeHead(302, { Location: `/cdn/${url.split('/').at(-1)}` }).end();
      } else serving(byName, '/cdn/')(request, response);
    });
    const remote = await open('https://huggingface.co/org/tiny');
    expect(remote.inputs.map(({ path }) => path)).toEqual(
      [...byName.keys()].map((name) => `tiny/${name}`),
    );
    expect(await measured(remote.inputs)).toEqual(await measured(inputs));
    expect(host.requests.some(({ url }) => url.includes('README'))).toBe(false);
  });

  test('a token opens a private repository, and goes to no other host', async () => {
    const token = `hf_${'Made0Up'.repeat(5)}`;
    const { inputs, files } = await fixture('safetensors-cnn');
    const [model] = files.values();
    const seen = [];
    const store = await startHost((request, response) => {
      seen.push(request.headers.authorization);
      sendFile(request, response, model);
    });
    onTestFinished(() => store.close());
    const lfs = { oid: 'ab'.repeat(32) };
    const names = ['vocab_head.safetensors', 'tokenizer_config.json', 'vocab.json'];
    await standIn((request, response) => {
      if (!request.url.startsWith('/huggingface.co/')) {
        seen.push(request.headers.authorization);
        sendFile(request, response, model);
      } else if (request.headers.authorization !== `Bearer ${token}`) response.writeHead(401).end();
      else if (request.url.includes('/api/'))
        response.end(JSON.stringify(names.map((path) => ({ type: 'file', path, lfs }))));
      else response.writeHead(302, { Location: `${store.url}/object` }).end();
    });
    expect((await open('https://hf.co/org/secret')).failures[0]).toMatch(/HF_TOKEN/);
    setHubToken(token);
    onTestFinished(() => setHubToken(''));
    const remote = await open('https://hf.co/org/secret');
    expect(remote.inputs).toMatchObject([{ path: names[0], origin: { sha256: lfs.oid } }]);
    expect(JSON.stringify(remote)).not.toContain(token);
    expect((await measured(remote.inputs))[0]).toEqual((await measured(inputs))[0]);
    await open('https://huggingface.co.test/a.safetensors');
    expect(new Set(seen)).toEqual(new Set([undefined]));
  });

  test('a private or missing repository says so', async () => {
    await standIn((_, response) => response.writeHead(401).end());
    expect((await open('https://hf.co/org/secret')).failures).toEqual([
      expect.stringMatching(/does not exist, or it is private/),
    ]);
  });

  test.each([
    [
      'https://huggingface.co/o/r/blob/main/a%20b/m.gguf?x=1',
      'https://huggingface.co/o/r/resolve/main/a%20b/m.gguf',
    ],
    [
      'https://hf.co/datasets/o/r/resolve/v1/m.pt',
      'https://huggingface.co/datasets/o/r/resolve/v1/m.pt',
    ],
    [
      'https://huggingface.co/gpt2/blob/main/m.bin',
      'https://huggingface.co/gpt2/resolve/main/m.bin',
    ],
    [
      'https://huggingface.co/o/r/tree/refs%2Fpr%2F1/onnx',
      'https://huggingface.co/api/models/o/r/tree/refs%2Fpr%2F1/onnx?recursive=true',
    ],
  ])('%s', (address, fetched) => {
    const parsed = parseAddress(address);
    expect(parsed.kind === 'file' ? parsed.url : parsed.listUrl).toBe(fetched);
  });
});

test('a GitHub page leads to the raw file, and an LFS pointer to its object', async () => {
  const { inputs, files } = await fixture('safetensors-cnn');
  const [model] = files.values();
  const [pointer] = (await fixture('bad-lfs-pointer')).files.values();
  const hosted = new Map([
    ['raw.githubusercontent.com/o/r/main/plain.safetensors', model],
    ['raw.githubusercontent.com/o/r/main/lfs.safetensors', pointer],
    ['media.githubusercontent.com/media/o/r/main/lfs.safetensors', model],
  ]);
  await standIn(serving(hosted, '/'));
  for (const name of ['plain', 'lfs']) {
    const remote = await open(`https://github.com/o/r/blob/main/${name}.safetensors`);
    expect(await measured(remote.inputs)).toEqual(await measured(inputs));
  }
});

test.each([
  ['gs://bucket/key', /https address/],
  ['file:///model.pt', /Only http/],
  ['https://github.com/o/r/tree/main/run', /address of a file/],
  ['https://store.test/run/', /cannot be listed/],
  ['no address', /not a web address/],
])('%s is refused with advice', (address, message) => {
  expect(() => parseAddress(address)).toThrow(message);
});
