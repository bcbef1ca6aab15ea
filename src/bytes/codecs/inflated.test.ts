import { readFileSync } from 'node:fs';
import { constants, deflateRawSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { blobOrigin } from '../blob';
import { crc32c } from '../crc32c';
import { crc32, joinCrc32 } from './crc32';
import { decompressed } from './whole-file';
import { inflatedOrigin, inflatedSource } from './inflated';
import { sourceOf } from '../sources';

const context = { signal: new AbortController().signal, progress: async () => {} };
const gunzipped = (source, options) => decompressed(source, 'gzip', options);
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
    stream: (offset, length) => ((readBytes += length), sourceOf(inner).stream(offset, length)),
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

const unpacked = async (bytes: Uint8Array, compression) => {
  const { origin, isWhole } = await decompressed(sourceOf(originOf(bytes)), compression, context);
  return { isWhole, bytes: Buffer.from(await sourceOf(origin).read(0, origin.size)) };
};

test('every strategy of deflate reads back, and cut data gives only what it holds', () => {
  const { Z_DEFAULT_STRATEGY, Z_FIXED, Z_HUFFMAN_ONLY, Z_RLE } = constants;
  const strategies = fc.constantFrom(Z_DEFAULT_STRATEGY, Z_FIXED, Z_HUFFMAN_ONLY, Z_RLE);
  // Each byte is half as likely as the one before, which makes codes of every length.
  const skewed = Buffer.from(
    plain.subarray(0, 600_000).map((byte, at) => Math.clz32(byte * 256 + plain[at >> 1])),
  );
  const inputs = fc.tuple(
    fc.constantFrom(plain, skewed),
    fc.noBias(fc.nat(1_000_000)),
    fc.nat(400_000),
  );
  return fc.assert(
    fc.asyncProperty(
      inputs,
      strategies,
      fc.nat(9),
      fc.nat(),
      async ([all, from, length], strategy, level, cut) => {
        const part = all.subarray(from, from + length);
        const gzip = gzipSync(part, { strategy, level });
        const whole = await unpacked(gzip, 'gzip');
        expect([whole.isWhole, whole.bytes.equals(part)]).toEqual([true, true]);
        const { isWhole, bytes } = await unpacked(gzip.subarray(0, cut % gzip.length), 'gzip');
        expect([isWhole, bytes.equals(part.subarray(0, bytes.length))]).toEqual([false, true]);
      },
    ),
    { seed: 2, numRuns: 60 },
  );
});

test('damaged data is refused or found cut, and never read as something else', () => {
  const zstd = readFileSync('test/fixtures/codecs/counting.zst');
  const gzip = gzipSync(counting);
  return fc.assert(
    fc.asyncProperty(fc.boolean(), fc.noBias(fc.nat()), fc.nat(7), async (isZstd, at, bit) => {
      const bytes = Buffer.from(isZstd ? zstd : gzip);
      bytes[at % bytes.length] ^= 1 << bit;
      const found = await unpacked(bytes, isZstd ? 'zstd' : 'gzip').catch((error) => error);
      if (found instanceof Error)
        expect(found).toMatchObject({ kind: expect.stringMatching(/malformed|limit/) });
      else expect(!found.isWhole || found.bytes.equals(counting)).toBe(true);
    }),
    { seed: 3, numRuns: 100 },
  );
});

/** What `counting.zst` holds, in two frames that state no size. */
const counting = Buffer.from(Array.from({ length: 150_000 }, (_, at) => `${at % 1000}\n`).join(''));

test('zstd reads at any place, and a cut is told', async () => {
  const zstd = readFileSync('test/fixtures/codecs/counting.zst');
  const { origin, isWhole } = await decompressed(sourceOf(originOf(zstd)), 'zstd', context);
  expect([origin.size, isWhole]).toEqual([counting.length, true]);
  for (const at of [500_000, 10, 290_000, counting.length - 9000]) {
    expect(counting.subarray(at, at + 9000).equals(await sourceOf(origin).read(at, 9000))).toBe(
      true,
    );
  }
  expect((await unpacked(zstd.subarray(0, -2), 'zstd')).isWhole).toBe(false);
});

test('the CRC-32 is zlib’s, of any length and in any two parts', () =>
  fc.assert(
    fc.property(
      fc.nat(99),
      fc.oneof(fc.nat(20_000), fc.noBias(fc.nat(700_000))),
      fc.nat(),
      (from, length, cut) => {
        const bytes = plain.subarray(from, from + length);
        const gzip = gzipSync(bytes, { level: 0 });
        const [first, second] = [
          bytes.subarray(0, cut % (length + 1)),
          bytes.subarray(cut % (length + 1)),
        ];
        expect([
          crc32(second, crc32(first)),
          joinCrc32(crc32(first), crc32(second), second.length),
        ]).toEqual(Array(2).fill(gzip.readUInt32LE(gzip.length - 8)));
        const [one, two] = [first, second].map((part) => crc32(part, 0, 'crc32c'));
        expect([
          crc32(second, one, 'crc32c'),
          joinCrc32(one, two, second.length, 'crc32c'),
        ]).toEqual(Array(2).fill(crc32c(Buffer.concat([first, second]))));
      },
    ),
    { seed: 4, numRuns: 200 },
  ));
