import type { Tensor } from '../../../../model/tensor';
import type { Dial } from '../colour/ColourMenu';
import { isDifference, useColouring } from '../colour/colouring';
import { DIFFERENCE_RANGE, RANGE, useOwned, useStyle } from '../settings';
import type { Pictures } from '../loading/use-pictures';

/** The dial of each tensor: values share one, and a difference has its own. */
export function useDials(tensors: readonly Tensor[], shown: Pictures, quiet: number): Dial[] {
  const style = useStyle();
  const [range] = useOwned(RANGE);
  const [differenceRange] = useOwned(DIFFERENCE_RANGE);
  const values: Dial = {
    title: tensors.length > 1 ? 'Values' : 'Range',
    param: RANGE,
    colouring: useColouring(tensors, shown, false, { style, range }),
    isLocked: range !== null,
  };
  const difference: Dial = {
    title: 'Difference',
    param: DIFFERENCE_RANGE,
    colouring: useColouring(tensors, shown, true, { style, range: differenceRange, quiet }),
    isLocked: differenceRange !== null,
  };
  return tensors.map((tensor) => (isDifference(tensor) ? difference : values));
}
