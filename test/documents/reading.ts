import { readStored } from '../../src/values/read';
import { blobOrigin, blobSource } from '../../src/bytes/blob';
import type { ByteSource } from '../../src/bytes/source';
import { open } from '../../src/formats/documents';

/** Hands the bytes out in chunks of this size, so that tokens fall across their ends. */
function chunked(data: BlobPart, chunkBytes: number): ByteSource {
  const source = blobSource(blobOrigin(new Blob([data])));
  return {
    ...source,
    async *stream(offset, length) {
      const bytes = await source.read(offset, length);
      for (let at = 0; at < length; at += chunkBytes) yield bytes.subarray(at, at + chunkBytes);
    },
  };
}

export const openSource = (source: ByteSource) =>
  open(source, {
    path: 'file',
    signal: new AbortController().signal,
    sibling: () => undefined,
    progress: async () => undefined,
  });

async function storedBytes(tensor) {
  const chunks = [];
  for await (const chunk of readStored(tensor)) chunks.push(Buffer.from(chunk.bytes));
  return Buffer.concat(chunks);
}

/** All that a document says, with its tensors' bytes and without the name of its encoding. */
export async function readDocument(data: BlobPart, chunkBytes = 4099) {
  const contents = await openSource(chunked(data, chunkBytes));
  if (!contents) return null;
  const withBytes = async ({ values, ...tensor }) => ({
    ...tensor,
    bytes: values.kind === 'dense' ? await storedBytes({ ...tensor, values }) : values.reason,
  });
  const checkpoints = await Promise.all(
    contents.checkpoints.map(async ({ format: _format, tensors, ...draft }) => ({
      ...draft,
      tensors: await Promise.all(tensors.map(withBytes)),
    })),
  );
  const { recordedDeltas, errors, generic } = contents;
  return { checkpoints, recordedDeltas, errors, generic };
}

export const bytesOf = (values: ArrayBufferView) =>
  Buffer.from(values.buffer, values.byteOffset, values.byteLength);
