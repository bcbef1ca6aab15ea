import fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { scanCase, scanInputs, inputFile, reportOf } from '../../test/support/session';
import { filesOf } from '../../test/support/catalog';
import { blobOrigin, blobSource } from './blob';
import { collect } from './source';

afterEach(() => vi.restoreAllMocks());

/** As in older Safari: such a stream refuses a reader that brings its own buffer. */
const withoutByteStreams = () =>
  vi.spyOn(Blob.prototype, 'stream').mockImplementation(() => new ReadableStream());

test('a blob without a byte stream gives the same bytes, and the same scan', async () => {
  const wanted = reportOf(await scanCase('safetensors-cnn')).checkpoints[0].tensors;
  const stream = withoutByteStreams();
  const bytes = new Uint8Array(Uint32Array.from({ length: 2.5e6 }, (_, at) => at).buffer);
  const source = blobSource(blobOrigin(new Blob([bytes])));
  const read = await collect(source.stream(3, 9e6), 9e6);
  expect(Buffer.from(read).equals(bytes.subarray(3, 9e6 + 3))).toBe(true);
  expect(stream).toHaveBeenCalled();

  const files = Object.entries(await filesOf('safetensors-cnn'));
  const scanned = await scanInputs(files.map(([path, data]) => inputFile(path, data)));
  expect(reportOf(scanned).checkpoints[0].tensors).toEqual(wanted);
});

const MiB = 2 ** 20;
const counted = Buffer.from(Uint32Array.from({ length: 8 * MiB }, (_, at) => at).buffer);

test('reads that follow one another share their streams', async () => {
  const source = blobSource(blobOrigin(new Blob([counted])));
  const stream = vi.spyOn(Blob.prototype, 'stream');
  for (let at = 0; at < 30 * MiB; at += 1.5 * MiB) {
    const read = await collect(source.stream(at, MiB + 1), MiB + 1);
    expect(counted.subarray(at, at + MiB + 1).equals(read)).toBe(true);
  }
  expect(stream.mock.calls.length).toBeLessThan(5);
});

test('readers that skip, step back, give up and take turns each get their own bytes', () => {
  const move = fc.record({
    gap: fc.oneof(fc.constant(0), fc.integer({ min: -MiB, max: 3 * MiB })),
    length: fc.integer({ min: 1, max: 3 * MiB }),
    givesUp: fc.constantFrom(false, false, false, true),
  });
  const blob = new Blob([counted]);
  return fc.assert(
    fc.asyncProperty(
      fc.array(fc.array(move, { maxLength: 5 }), { maxLength: 3 }),
      async (walks) => {
        const source = blobSource(blobOrigin(blob));
        async function follow(moves) {
          let at = 0;
          for (const { gap, length, givesUp } of moves) {
            const end = (at = Math.max(0, at + gap)) + length;
            for await (const chunk of source.stream(at, length)) {
              await new Promise((resolve) => setImmediate(resolve));
              expect(counted.subarray(at, (at += chunk.length)).equals(chunk)).toBe(true);
              if (givesUp) break;
            }
            if (!givesUp) expect(at).toBe(end);
          }
        }
        await Promise.all(walks.map(follow));
      },
    ),
    { seed: 1, numRuns: 40 },
  );
});
