import { wholeOf } from '../../values/boxes';
import { readBlocks, readStored, storedTypeOf } from '../../values/read';
import type { KeptValues } from './write';
import { bytesFor, type DType } from '../../model/dtypes';
import { countOf, type Box, type Tensor } from '../../model/tensor';
import { denseOf } from '../../values/pieces';

async function storedBytes(
  tensor: Tensor,
  dtype: DType,
  box: Box,
  signal: AbortSignal,
): Promise<Uint8Array> {
  const bytes = new Uint8Array(bytesFor(dtype, countOf(box.shape)));
  for await (const block of readStored(tensor, { box, signal }))
    bytes.set(block.bytes, bytesFor(dtype, block.start));
  return bytes;
}

async function computedBytes(tensor: Tensor, box: Box, signal: AbortSignal): Promise<Uint8Array> {
  const values = new Float64Array(countOf(box.shape));
  for await (const block of readBlocks(tensor, { box, signal }))
    values.set(block.values, block.start);
  return new Uint8Array(values.buffer);
}

/** Piece by piece, so that a distributed checkpoint still shows which rank wrote what. */
export async function keptValuesOf(tensor: Tensor, signal: AbortSignal): Promise<KeptValues> {
  const dtype = storedTypeOf(tensor);
  const boxes: readonly (Box & { rank?: number })[] = denseOf(tensor)?.pieces ?? [
    wholeOf(tensor.shape),
  ];
  const pieces = boxes.map(async ({ start, shape, rank }) => {
    const box = { start, shape };
    const bytes = dtype
      ? storedBytes(tensor, dtype, box, signal)
      : computedBytes(tensor, box, signal);
    return { ...box, rank, bytes: await bytes };
  });
  const kept = await Promise.all(pieces);
  if (dtype) return { dtype, pieces: kept };
  // Most that are dequantised fit half the room.
  const wide = kept.map(({ bytes }) => new Float64Array(bytes.buffer));
  if (!wide.every((values) => values.every((value) => Object.is(value, Math.fround(value)))))
    return { dtype: 'f64', pieces: kept };
  const narrow = wide.map((values) => new Uint8Array(Float32Array.from(values).buffer));
  return { dtype: 'f32', pieces: kept.map((piece, at) => ({ ...piece, bytes: narrow[at]! })) };
}
