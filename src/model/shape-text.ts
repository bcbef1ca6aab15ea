import { hasShape, type Tensor } from './tensor';
import { formatShape } from './wording';

export const shapeText = (tensor: Pick<Tensor, 'shape' | 'values'>): string =>
  hasShape(tensor) ? formatShape(tensor.shape) : 'unknown shape';
