import type { Statistics } from '../../model/measurements';
import type { Tensor } from '../../model/tensor';

export interface Measured {
  readonly tensor: Tensor;
  readonly statistics: Statistics;
}

export interface Blemish extends Measured {
  /** The node that gave it; none for a weight that is read without an edge. */
  readonly node?: number;
}

/** A node with a result that is not finite. */
export interface Spot extends Blemish {
  readonly node: number;
  readonly mask: boolean;
  /** It was meant as a mask, but its infinity reaches the loss. */
  readonly leaks?: boolean;
  /** Its stored inputs that are not finite. */
  readonly inputs: readonly Blemish[];
  /** `unstored`: an input's values are unknown for good. `pending`: until the scan reaches them. */
  readonly gap: 'unstored' | 'pending' | null;
  /** An earlier faulty node that reaches it through results that are not stored. */
  readonly suspect?: number;
}
