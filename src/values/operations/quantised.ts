// The operations that dequantise. What they need is known here; their kernels load when they first read.
import type { Box } from '../../model/tensor';
import type { Derived, Operation } from './operation';
import { packedBox, scalesBox } from './quantised-boxes';

const wholeVector = (length: number, start = 0): Box => ({ start: [start], shape: [length] });

export const unpack: Operation<'unpack'> = {
  expansion: 32,
  async *read(tensor, box, reader) {
    yield* (await import('./unpack')).readUnpacked(tensor, box, reader);
  },
  needs: (tensor, box) => [packedBox(tensor, box), wholeVector(2 ** tensor.params.bits)],
};

export const scale: Operation<'scale'> = {
  async *read(tensor, box, reader) {
    yield* (await import('./scale')).readScaled(tensor, box, reader);
  },
  needs(tensor: Derived<'scale'>, box) {
    const [scales, axis] = [scalesBox(tensor, box), tensor.params.groupAxis ?? -1];
    const groups = wholeVector(box.shape.at(axis)!, box.start.at(axis));
    return tensor.params.hasZeroPoints ? [box, scales, scales, groups] : [box, scales, groups];
  },
};
