import type { DetailMap } from '../../model/detail';
import { sameShape, type Tensor } from '../../model/tensor';
import { withSlotAliases } from '../../formats/aliases';

/** Names the slots of an optimizer that has a file of its own. The checkpoints of a run share the work. */
export function slotLabeller(): (
  tensors: readonly Tensor[],
  details: DetailMap,
) => readonly Tensor[] {
  let known: readonly Tensor[] = [];
  return (tensors, details) => {
    const isAlike = (tensor: Tensor, index: number): boolean =>
      tensor.name === known[index]?.name && sameShape(tensor.shape, known[index].shape);
    if (tensors.length !== known.length || !tensors.every(isAlike)) {
      known = withSlotAliases([...tensors], details, { inModelOrder: false });
      return known;
    }
    return tensors.map((tensor, index) => {
      const alias = known[index]?.alias;
      return alias === tensor.alias ? tensor : { ...tensor, alias };
    });
  };
}
