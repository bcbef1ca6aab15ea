import { blobOrigin } from '../../src/bytes/blob';
import type { DType } from '../../src/model/dtypes';
import { denseValues, type Tensor } from '../../src/model/tensor';
import type { Work } from '../../src/measure/tiles/tiles';

export const AT_EASE: Work = { yieldIfDue: () => Promise.resolve() };

let made = 0;

export const tensorOf = (dtype: string, shape: readonly number[], values: Tensor['values']) =>
  ({ id: `t${made++}`, name: 'w', role: 'weight', dtype, shape, values }) satisfies Tensor;

export function storedTensor(dtype: DType, shape: number[], data: BlobPart, strides?: number[]) {
  const origin = blobOrigin(new Blob([data]));
  return tensorOf(dtype, shape, denseValues(dtype, shape, { origin, offset: 0, strides }));
}
