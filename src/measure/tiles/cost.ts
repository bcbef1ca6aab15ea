// What reading a tensor takes, from its description alone.
import { isRemote } from '../../bytes/buffered';
import { bytesFor, type DType } from '../../model/dtypes';
import { countOf, type Box, type Tensor } from '../../model/tensor';
import { dot, wholeOf } from '../../values/boxes';
import { storageStrides } from '../../values/layout';
import { operationOf } from '../../values/operations';
import { NEAR_BYTES } from '../../values/ranges';

export interface Cost {
  readonly bytes: number;
  /** Those among them that cross the network. */
  readonly remoteBytes: number;
}

const total = (costs: readonly Cost[]): Cost => ({
  bytes: costs.reduce((sum, { bytes }) => sum + bytes, 0),
  remoteBytes: costs.reduce((sum, { remoteBytes }) => sum + remoteBytes, 0),
});

/** It counts the short gaps between a box's rows, as they are read through. */
function bytesOfBox({ shape }: Box, strides: readonly number[], dtype: DType): number {
  const isStepped = (axis: number): boolean => bytesFor(dtype, strides[axis]!) > NEAR_BYTES;
  const lastIndex = shape.map((size, axis) => (isStepped(axis) ? 0 : size - 1));
  const reads = countOf(shape.filter((_, axis) => isStepped(axis)));
  return bytesFor(dtype, Math.max(countOf(shape), (1 + dot(lastIndex, strides)) * reads));
}

function costOfBox(tensor: Tensor, box: Box): Cost {
  const { shape, values } = tensor;
  if ('reason' in values || countOf(box.shape) === 0) return total([]);
  if (values.kind === 'derived') {
    const needed = operationOf(values).needs({ shape, ...values }, box);
    return total(values.inputs.map((input, at) => costOfBox(input, needed[at]!)));
  }
  const bytes = bytesOfBox(box, storageStrides(tensor), values.dtype);
  const places = values.kind === 'dense' ? values.pieces : values.chunks;
  return {
    bytes,
    remoteBytes: places.some((place) => place && isRemote(place.origin)) ? bytes : 0,
  };
}

/** An estimate. */
export const costOf = (tensor: Tensor, boxes: readonly Box[] = [wholeOf(tensor.shape)]): Cost =>
  total(boxes.map((box) => costOfBox(tensor, box)));
