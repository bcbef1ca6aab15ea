import type { ReactNode } from 'react';
import { Button } from '../../kit/controls';
import { vocabularyIn } from '../../state/architecture';
import { useComparison } from '../../state/comparison';
import { writeParam } from '../../state/params';
import { select } from '../../state/selection';
import { CUT } from './params';

/** Leads to the ranking of the embedding's rows by their change. */
export function MovedTokens(): ReactNode {
  const { interval, to, after } = useComparison();
  const embedding = interval && vocabularyIn(to);
  function show(): void {
    writeParam(CUT, null);
    select({ tensor: embedding!.name });
  }
  return (
    embedding &&
    after !== embedding && (
      <Button look="link" onClick={show}>
        Which tokens moved?
      </Button>
    )
  );
}
