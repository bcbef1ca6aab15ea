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
