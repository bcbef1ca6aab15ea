import { ArrowUpRight } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Tensor } from '../../../model/tensor';
import { select } from '../../state/selection';
import { TensorPreview } from '../heatmap/TensorPreview';
import { Button } from '../../kit/controls';
import { Section } from '../../kit/panels';
import { TensorFacts } from '../tensor/TensorFacts';

interface Props {
  readonly title: string;
  readonly tensor: Tensor;
  readonly children?: ReactNode;
}

export function ResultPanel({ title, tensor, children }: Props): ReactNode {
  const open = (
    <Button
      look="link"
      aria-label="Open in the Tensor view"
      onClick={() => select({ tensor: tensor.name, tab: 'tensor' })}
    >
      Open <ArrowUpRight size={11} />
    </Button>
  );
  return (
    <>
      <Section title={title} aside={open}>
        {children}
        <TensorPreview tensor={tensor} />
      </Section>
      <Section title="Values">
        <TensorFacts tensor={tensor} />
      </Section>
    </>
  );
}
