import { tiedIn } from '../../catalog/architecture/tied';
import type { Tensor } from '../../model/tensor';
import { useSelection } from './selection';

/** Each weight of the selected checkpoint that is another under a second name, with that other. */
export const useTied = (): ReadonlyMap<Tensor, Tensor> => tiedIn(useSelection().checkpoint);
