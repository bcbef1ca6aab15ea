// The order in which a tensor's values are stored, and the tensor in another order. Nothing here reads.
import { DTYPES } from '../model/dtypes';
import { countOf, rowMajorStrides } from '../model/tensor';
import type { DenseValues, DerivedValues, Piece, Shape } from '../model/tensor';
import { operationOf } from './operations';
import { denseOf, isRowMajor, stridesOf, type Readable } from './pieces';

type Pick = (numbers: readonly number[]) => number[];

/** Whether it has the axes of its inputs, so that their order of storage is its own. */
const followsInputs = (values: DerivedValues): boolean => 'withAxes' in operationOf(values);

/** The step in storage along each axis, in values. */
export function storageStrides({ shape, values }: Readable): readonly number[] {
  if (values.kind === 'chunked') return rowMajorStrides(values.chunkShape);
  if (values.kind === 'dense' && values.pieces[0]?.strides) return values.pieces[0].strides;
  if (values.kind !== 'derived') return rowMajorStrides(shape);
  if (values.op === 'transpose') {
    const strides = storageStrides(values.inputs[0]!);
    return values.params.axes.map((axis) => strides[axis]!);
  }
  return followsInputs(values) ? storageStrides(values.inputs.at(-1)!) : rowMajorStrides(shape);
}

/**
 * The axes from the slowest in storage to the fastest. Where the order of values does not matter,
 * `withAxes(tensor, storageOrder(tensor))` reads a transposed tensor in one pass.
 */
export function storageOrder(tensor: Readable): number[] {
  const { shape, values } = tensor;
  const axes = shape.map((_, axis) => axis);
  if (values.kind === 'dense' && values.pieces.slice(0, 1).every(isRowMajor)) return axes;
  const strides = storageStrides(tensor);
  const long = axes.filter((axis) => shape[axis]! > 1).sort((a, b) => strides[b]! - strides[a]!);
  return axes.map((axis) => (shape[axis]! > 1 ? long.shift()! : axis));
}

function denseWithAxes(values: DenseValues, axes: readonly number[], pick: Pick): DenseValues {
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
  return { ...values, pieces, quantiser };
}

function derivedWithAxes(
  values: DerivedValues,
  axes: readonly number[],
  pick: Pick,
): Readable['values'] | undefined {
  if (values.op === 'transpose') {
    return withAxes(values.inputs[0]!, pick(values.params.axes))?.values;
  }
  const params = operationOf(values).withAxes?.(values.params, pick);
  const inputs = params && values.inputs.map((input) => [input, withAxes(input, axes)] as const);
  if (!inputs?.every(([, picked]) => picked)) return undefined;
  const picked = inputs.map(([input, picked]) => ({ ...input, ...picked }));
  return { ...values, params, inputs: picked } as DerivedValues;
}

/**
 * The tensor with its axes in this order. Those along which it `repeats` may be left out.
 * Null where its values come in one order only, as those of GGUF blocks do.
 */
export function withAxes(tensor: Readable, axes: readonly number[]): Readable | null {
  if (axes.length === tensor.shape.length && axes.every((axis, at) => axis === at)) return tensor;
  const pick: Pick = (numbers) => axes.map((axis) => numbers[axis]!);
  const shape: Shape = pick(tensor.shape);
  if (tensor.values.kind === 'derived') {
    const values = derivedWithAxes(tensor.values, axes, pick);
    return values ? { shape, values } : null;
  }
  const dense = denseOf(tensor);
  if (!dense || DTYPES[dense.dtype].kind === 'block') return null;
  return { shape, values: denseWithAxes(dense, axes, pick) };
}

/** Whether a stride of 0 makes the values the same at every index of an axis. */
export function repeats({ shape, values }: Readable, axis: number): boolean {
  if (values.kind === 'derived') {
    return followsInputs(values) && values.inputs.every((input) => repeats(input, axis));
  }
  if (values.kind !== 'dense' || values.quantiser?.axis === axis) return false;
  return values.pieces.every(
    (piece) => piece.strides?.[axis] === 0 && piece.shape[axis] === shape[axis],
  );
}

/** At most how many values are stored for it: strides and fill can make it far larger than its file. */
export function storedCount({ values }: Readable): number {
  if ('reason' in values) return 0;
  if (values.kind === 'derived') {
    const stored = values.inputs.reduce((count, input) => count + storedCount(input), 0);
    return stored * (operationOf(values).expansion ?? 1);
  }
  if (values.kind === 'chunked') {
    return values.chunks.filter(Boolean).length * countOf(values.chunkShape);
  }
  const reachOf = ({ shape, strides }: Piece): number =>
    strides?.reduce((reach, stride, axis) => reach + stride * (shape[axis]! - 1), 1) ?? Infinity;
  return values.pieces.reduce(
    (count, piece) => count + Math.min(countOf(piece.shape), reachOf(piece)),
    0,
  );
}
