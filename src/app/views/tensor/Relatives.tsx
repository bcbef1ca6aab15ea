import type { ReactNode } from 'react';
import { useTied } from '../../state/tied';
import type { Tensor } from '../../../model/tensor';
import { select } from '../../state/selection';
import { Button } from '../../kit/controls';
import { Hint } from '../../kit/panels';

const linkTo = ({ name }: Tensor, text = name): ReactNode => (
  <Button look="link" onClick={() => select({ tensor: name })}>
    {text}
  </Button>
);

/** What else in its checkpoint a tensor is one with. */
export function Relatives({ tensor }: { tensor: Tensor }): ReactNode {
  const tied = useTied();
  const twin = tied.get(tensor) ?? [...tied].find(([, first]) => first === tensor)?.[0];
  return twin && <Hint>Tied to {linkTo(twin)}</Hint>;
}
