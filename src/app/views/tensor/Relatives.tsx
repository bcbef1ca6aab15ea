import type { ReactNode } from 'react';
import { updatesOf } from '../../../compare/adapters/updates';
import { useTied } from '../../state/tied';
import type { Tensor } from '../../../model/tensor';
import { select, useSelection } from '../../state/selection';
import { Button } from '../../kit/controls';
import { Hint } from '../../kit/panels';

const linkTo = ({ name }: Tensor, text = name): ReactNode => (
  <Button look="link" onClick={() => select({ tensor: name })}>
    {text}
  </Button>
);

/** What else in its checkpoint a tensor is one with, or a factor of. */
export function Relatives({ tensor }: { tensor: Tensor }): ReactNode {
  const { checkpoint } = useSelection();
  const tied = useTied();
  const twin = tied.get(tensor) ?? [...tied].find(([, first]) => first === tensor)?.[0];
  if (twin) return <Hint>Tied to {linkTo(twin)}</Hint>;
  const update = updatesOf(checkpoint).find(
    (it) => it.tensor === tensor || it.factors.includes(tensor),
  );
  if (!update) return null;
  if (update.tensor !== tensor)
    return <Hint>A factor of {linkTo(update.tensor, 'B·A, the change to its layer ↗')}</Hint>;
  return (
    <Hint>
      Worked out from the factors
      {update.hasStatedScale ? ' and their scale' : ', with alpha taken to equal the rank'}
      {update.magnitude && ', before DoRA’s magnitudes'}. It is not stored.
    </Hint>
  );
}
