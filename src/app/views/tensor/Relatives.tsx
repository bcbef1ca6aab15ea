import { Fragment, type ReactNode } from 'react';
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

function StoredParts({
  name,
  scheme,
  parts,
}: { name: string } & NonNullable<Tensor['quantised']>): ReactNode {
  const layer = name.slice(0, name.lastIndexOf('.') + 1);
  return (
    <Hint>
      Quantised with {scheme}, stored as{' '}
      {parts.map((part, at) => (
        <Fragment key={part.id}>
          {at > 0 && ', '}
          {linkTo(part, part.name.startsWith(layer) ? part.name.slice(layer.length) : part.name)}
        </Fragment>
      ))}
    </Hint>
  );
}

/** What else in its checkpoint a tensor is one with, or a factor of. */
export function Relatives({ tensor }: { tensor: Tensor }): ReactNode {
  const { checkpoint } = useSelection();
  const tied = useTied();
  if (tensor.quantised) return <StoredParts {...tensor.quantised} name={tensor.name} />;
  const whole = checkpoint.tensors.find(({ quantised }) =>
    quantised?.parts.some(({ id }) => id === tensor.id),
  );
  if (whole) return <Hint>A stored part of {linkTo(whole)}</Hint>;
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
