// Other descriptions of the same stored values. Nothing here reads.
import { DTYPES } from '../model/dtypes';
import {
  countOf,
  denseValues,
  rowMajorStrides,
  type DenseValues,
  type Piece,
  type Shape,
  type Tensor,
} from '../model/tensor';

/** All that reading needs of a tensor. */
export type Readable = Pick<Tensor, 'shape' | 'values'>;

export function isRowMajor({ shape, strides }: Piece): boolean {
  if (!strides) return true;
  return rowMajorStrides(shape).every((step, axis) => shape[axis] === 1 || strides[axis] === step);
}

/** The stored values under another shape, where they lie in one row-major run that allows it. */
export function denseUnder({ values }: Readable, shape: Shape): DenseValues | null {
  if (values.kind !== 'dense' || values.quantiser?.axis !== undefined) return null;
  const [piece, other] = values.pieces;
  if (!piece || other || !isRowMajor(piece) || countOf(shape) > countOf(piece.shape)) return null;
  if ((shape.at(-1) ?? 1) % DTYPES[values.dtype].blockValues !== 0) return null;
  const { origin, offset } = piece;
  return { ...values, ...denseValues(values.dtype, shape, { origin, offset }) };
}

export const stridesOf = (piece: Piece): readonly number[] =>
  piece.strides ?? rowMajorStrides(piece.shape);

/**
 * The axes from the slowest in storage to the fastest. Where the order of values does not matter,
 * `withAxes(tensor, storageOrder(tensor))` reads a transposed tensor in one pass.
 */
export function storageOrder({ shape, values }: Readable): number[] {
  if (values.kind === 'difference') return storageOrder(values.after);
  if (values.kind === 'crop') return storageOrder(values.of);
  const axes = shape.map((_, axis) => axis);
  const piece = values.kind === 'dense' ? values.pieces[0] : undefined;
  if (!piece || isRowMajor(piece)) return axes;
  const strides = stridesOf(piece);
  return axes.toSorted((a, b) => strides[b]! - strides[a]!);
}

/**
 * The tensor with its axes in this order. Those along which it `repeats` may be left out.
 * Null for GGUF blocks and reshaped values, which have one order only.
 */
export function withAxes(tensor: Readable, axes: readonly number[]): Readable | null {
  const { values } = tensor;
  if (axes.length === tensor.shape.length && axes.every((axis, at) => axis === at)) return tensor;
  const pick = (numbers: readonly number[]): number[] => axes.map((axis) => numbers[axis]!);
  const shape = pick(tensor.shape);
  if (values.kind === 'difference') {
    const [before, after] = [withAxes(values.before, axes), withAxes(values.after, axes)];
    if (!before || !after) return null;
    const sides = { before: { ...values.before, ...before }, after: { ...values.after, ...after } };
    return { shape, values: { ...values, ...sides } };
  }
  if (values.kind === 'crop') {
    const of = withAxes(values.of, axes);
    return (
      of && { shape, values: { ...values, of: { ...values.of, ...of }, start: pick(values.start) } }
    );
  }
  if (values.kind !== 'dense' || DTYPES[values.dtype].kind === 'block') return null;
  const pieces = values.pieces.map((piece) => ({
    ...piece,
    start: pick(piece.start),
    shape: pick(piece.shape),
    strides: pick(stridesOf(piece)),
  }));
  const axis = values.quantiser?.axis;
  const quantiser = values.quantiser && {
    ...values.quantiser,
    axis: axis === undefined ? axis : axes.indexOf(axis),
  };
  return { shape, values: { ...values, pieces, quantiser } };
}

/** Whether a stride of 0 makes the values the same at every index of an axis. */
export function repeats({ shape, values }: Readable, axis: number): boolean {
  if (values.kind === 'crop') return repeats(values.of, axis);
  if (values.kind === 'difference') {
    return repeats(values.before, axis) && repeats(values.after, axis);
  }
  if (values.kind !== 'dense' || values.quantiser?.axis === axis) return false;
  return values.pieces.every(
    (piece) => piece.strides?.[axis] === 0 && piece.shape[axis] === shape[axis],
  );
}

/** At most how many values are stored for it: strides can make a tensor far larger than its file. */
export function storedCount({ values }: Readable): number {
  if ('reason' in values) return 0;
  if ('of' in values) return storedCount(values.of);
  if (values.kind === 'difference') return storedCount(values.before) + storedCount(values.after);
  const reachOf = ({ shape, strides }: Piece): number =>
    strides?.reduce((reach, stride, axis) => reach + stride * (shape[axis]! - 1), 1) ?? Infinity;
  return values.pieces.reduce(
    (count, piece) => count + Math.min(countOf(piece.shape), reachOf(piece)),
    0,
  );
}
