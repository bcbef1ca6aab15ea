// What reading a tensor takes, from its description alone.
import { bytesFor } from '../../model/dtypes';
import type { Origin } from '../../model/origin';
import { countOf, rowMajorStrides, type Box, type Tensor } from '../../model/tensor';
import { dot, wholeOf } from '../../values/boxes';
import { NEAR_BYTES } from '../../values/ranges';

function isFar(origin: Origin): boolean {
  if (origin.kind === 'inflated') return isFar(origin.span.origin);
  return origin.kind === 'joined'
    ? origin.spans.some((span) => isFar(span.origin))
    : origin.kind === 'url';
}

/** The tensors whose bytes a tensor's values come from. */
function sourcesOf(tensor: Tensor): Tensor[] {
  const { values } = tensor;
  if (values.kind === 'difference') return [values.before, values.after].flatMap(sourcesOf);
  return values.kind === 'crop' || values.kind === 'reshaped' ? sourcesOf(values.of) : [tensor];
}

/** The step in the file along each axis, in values. */
export function stridesOf({ shape, values }: Tensor): readonly number[] {
  if (values.kind === 'difference') return stridesOf(values.after);
  if (values.kind === 'crop') return stridesOf(values.of);
  return (values.kind === 'dense' && values.pieces[0]?.strides) || rowMajorStrides(shape);
}

export interface Cost {
  readonly bytes: number;
  /** Those among them that cross the network. */
  readonly remoteBytes: number;
}

/** An estimate, which counts the short gaps between a box's rows, as they are read through. */
export function costOf(tensor: Tensor, boxes: readonly Box[] = [wholeOf(tensor.shape)]): Cost {
  const strides = stridesOf(tensor);
  let bytes = 0;
  let remoteBytes = 0;
  for (const { values } of sourcesOf(tensor)) {
    if (values.kind !== 'dense') continue;
    const isRemote = values.pieces.some(({ origin }) => isFar(origin));
    for (const { shape } of boxes) {
      const isStepped = (axis: number): boolean =>
        bytesFor(values.dtype, strides[axis]!) > NEAR_BYTES;
      const reach =
        1 +
        dot(
          shape.map((size, axis) => (isStepped(axis) ? 0 : size - 1)),
          strides,
        );
      const count = Math.max(
        countOf(shape),
        reach * countOf(shape.filter((_, axis) => isStepped(axis))),
      );
      bytes += bytesFor(values.dtype, count);
      if (isRemote) remoteBytes += bytesFor(values.dtype, count);
    }
  }
  return { bytes, remoteBytes };
}
