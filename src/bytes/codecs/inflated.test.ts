import { deflateRawSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { blobOrigin } from '../blob';
import { gunzipped } from './gzip';
import { inflatedOrigin, inflatedSource } from './inflated';
import { sourceOf } from '../sources';

const context = { signal: new AbortController().signal, progress: async () => {} };
const originOf = (bytes: Uint8Array) => blobOrigin(new Blob([bytes as BlobPart]));

/** Noise, repeats and zeros in turn, so that every kind of deflate block occurs. */
const plain = Buffer.alloc(6 * 2 ** 20);
for (let at = 0, seed = 1; at < plain.length; at++) {
  seed = (Math.imul(seed, 1103515245) + 12345) >>> 0;
  plain[at] = [seed >>> 24, seed >>> 30, plain[at - 30_000] ?? 0, 0][(at >> 18) % 4];
}

function deflated(size = plain.length) {
  const origin = originOf(deflateRawSync(plain));
  return inflatedOrigin('deflate-raw', { origin, offset: 0, length: origin.size }, size);
}

test('any ranges read right, in any order, across gzip members too', async () => {
  const members = [0, 1.5, 4, 6].map((at) => at * 2 ** 20);
  const gzip = Buffer.concat(
    members.slice(1).map((end, index) => gzipSync(plain.subarray(members[index], end))),
  );
  const { origin, isWhole } = await gunzipped(sourceOf(originOf(gzip)), context);
  expect([origin.size, isWhole]).toEqual([plain.length, true]);
  for (const source of [origin, deflated()].map(sourceOf)) {
    const range = fc.tuple(fc.noBias(fc.nat(plain.length - 100_000)), fc.nat(100_000));
    await fc.assert(
      fc.asyncProperty(range, async ([offset, length]) =>
        plain.subarray(offset, offset + length).equals(await source.read(offset, length)),
      ),
      { seed: 1, numRuns: 20 },
    );
  }
});

test('readers that take turns each go through the input once', async () => {
  const origin = deflated();
  let readBytes = 0;
  const source = inflatedSource(origin, (inner) => ({
    ...sourceOf(inner),
    read: (offset, length) => ((readBytes += length), sourceOf(inner).read(offset, length)),
  }));
  const half = plain.length / 2;
  for (let at = 0; at < half; at += 2 ** 14)
    for (const start of [0, half]) await source.read(start + at, 2 ** 14);
  expect(readBytes).toBeLessThan(2 * origin.span.length);
});

test('data that ends before its stated size is an error', async () => {
  await expect(sourceOf(deflated(plain.length + 1)).read(plain.length, 1)).rejects.toMatchObject({
    kind: 'malformed',
  });
});

test('a flipped bit fails the checksum, and a cut or padding is told apart from it', async () => {
  const gzip = gzipSync(plain.subarray(0, 100_000));
  for (const cut of [3, 50_000])
    expect((await gunzipped(sourceOf(originOf(gzip.subarray(0, -cut))), context)).isWhole).toBe(
      false,
    );
  for (const zeros of [2, 100_000])
    expect(
      await gunzipped(sourceOf(originOf(Buffer.concat([gzip, Buffer.alloc(zeros)]))), context),
    ).toMatchObject({ isWhole: true, origin: { size: 100_000 } });
  gzip[5000] ^= 1;
  await expect(gunzipped(sourceOf(originOf(gzip)), context)).rejects.toThrow('checksum');
});
