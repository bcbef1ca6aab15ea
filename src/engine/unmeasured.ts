import { deltaOf, statisticsOf, type Chain, type Measurements } from '../model/measurements';
import { hasValues, type Tensor } from '../model/tensor';

/** Each chain from where its first gap is, with the tensor that this is compared with. */
export function unmeasured(chains: readonly Chain[], known: Measurements): Chain[] {
  const isReadable = (tensor: Tensor | undefined): tensor is Tensor =>
    tensor !== undefined && hasValues(tensor) && !known.failures.has(tensor.id);
  return chains.flatMap((chain) => {
    const gap = chain.findIndex((tensor, at) => {
      const before = chain[at - 1];
      if (!isReadable(tensor)) return false;
      return (
        !statisticsOf(known, tensor) || (isReadable(before) && !deltaOf(known, before, tensor))
      );
    });
    return gap < 0 ? [] : [chain.slice(Math.max(gap - 1, 0))];
  });
}
