import type { Chain } from '../../model/measurements';
import { byteSizeOf, type Tensor } from '../../model/tensor';

/** Empty tensors too must fall into some part. */
const weightOf = (tensor: Tensor): number => byteSizeOf(tensor) + 1;

/**
 * Part `index` of `count`, which hold about as many bytes each and together every tensor and every
 * pair of neighbours. Only where a chain is cut is a tensor read by two of them.
 */
export function partOf(chains: readonly Chain[], index: number, count: number): Chain[] {
  const total = chains.flat().reduce((sum, tensor) => sum + weightOf(tensor), 0);
  let passed = 0;
  return chains.flatMap((chain) => {
    const parts = chain.map((tensor) => {
      const middle = passed + weightOf(tensor) / 2;
      passed += weightOf(tensor);
      return Math.floor((middle / total) * count);
    });
    const [first, last] = [parts.indexOf(index), parts.lastIndexOf(index)];
    return first < 0 ? [] : [chain.slice(Math.max(first - 1, 0), last + 1)];
  });
}
