// Stored values as pieces, whichever way a format describes them. Nothing here reads.
import { blobOrigin } from '../bytes/blob';
import { inflatedOrigin } from '../bytes/codecs/inflated';
import { zerosSpan } from '../bytes/zeros';
import { bytesFor, DTYPES } from '../model/dtypes';
import { ScopeError } from '../model/errors';
import { countOf, denseValues, rowMajorStrides, unravel } from '../model/tensor';
import type { Box, ChunkedValues, DenseValues, Piece, Shape, Tensor } from '../model/tensor';
import { dot, wholeOf } from './boxes';

/** All that reading needs of a tensor. */
export type Readable = Pick<Tensor, 'shape' | 'values'>;

export function isRowMajor({ shape, strides }: Piece): boolean {
  if (!strides) return true;
  return rowMajorStrides(shape).every((step, axis) => shape[axis] === 1 || strides[axis] === step);
}

export const stridesOf = (piece: Piece): readonly number[] =>
  piece.strides ?? rowMajorStrides(piece.shape);

/** The stored values under another shape, where they lie in one row-major run that allows it. */
export function denseUnder({ values }: Readable, shape: Shape): DenseValues | null {
  if (values.kind !== 'dense' || values.quantiser?.axis !== undefined) return null;
  const [piece, other] = values.pieces;
  if (!piece || other || !isRowMajor(piece) || countOf(shape) > countOf(piece.shape)) return null;
  if ((shape.at(-1) ?? 1) % DTYPES[values.dtype].blockValues !== 0) return null;
  const { origin, offset } = piece;
  return { ...values, ...denseValues(values.dtype, shape, { origin, offset }) };
}

function chunkPieces(values: ChunkedValues, whole: Shape, box: Box): Piece[] {
  const { dtype, chunkShape, chunks, codec, fill } = values;
  const grid = whole.map((size, axis) => Math.ceil(size / chunkShape[axis]!));
  if (countOf(grid) !== chunks.length) {
    throw new ScopeError('malformed', 'Its chunks do not fit its shape.');
  }
  const first = box.start.map((index, axis) => Math.floor(index / chunkShape[axis]!));
  const touched = first.map(
    (cell, axis) => Math.ceil((box.start[axis]! + box.shape[axis]!) / chunkShape[axis]!) - cell,
  );
  const [steps, strides] = [rowMajorStrides(grid), rowMajorStrides(chunkShape)];
  const size = bytesFor(dtype, countOf(chunkShape));
  const filler = fill
    ? blobOrigin(new Blob([Uint8Array.from(fill)]))
    : zerosSpan(DTYPES[dtype].blockBytes).origin;
  return Array.from({ length: countOf(touched) }, (_, at) => {
    const cell = unravel(at, touched).map((index, axis) => index + first[axis]!);
    const start = cell.map((index, axis) => index * chunkShape[axis]!);
    const shape = start.map((index, axis) => Math.min(chunkShape[axis]!, whole[axis]! - index));
    const chunk = chunks[dot(cell, steps)];
    if (!chunk) return { start, shape, origin: filler, offset: 0, strides: shape.map(() => 0) };
    if (codec === 'raw' && chunk.length !== size) {
      throw new ScopeError('malformed', 'One of its chunks is not as long as its shape says.');
    }
    const { origin, offset } =
      codec === 'raw' ? chunk : { origin: inflatedOrigin(codec, chunk, size), offset: 0 };
    return { start, shape, origin, offset, strides, rank: chunk.rank };
  });
}

/** Stored values as pieces that cover at least `box`. Null where they are computed, or not there. */
export function denseOf({ shape, values }: Readable, box = wholeOf(shape)): DenseValues | null {
  if (values.kind !== 'chunked') return values.kind === 'dense' ? values : null;
  const { dtype, bigEndian } = values;
  return { kind: 'dense', dtype, bigEndian, pieces: chunkPieces(values, shape, box) };
}
