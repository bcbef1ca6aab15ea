import type { ReactNode } from 'react';
import { placeName } from '../../../compare/places';
import { hostOf } from '../../../compare/recorded-steps';
import { Button } from '../../kit/controls';
import { select, useSelection } from '../../state/selection';
import { useSnapshot } from '../../state/session';

/** A recorded step is compared with nothing, so it leads to its run. Elsewhere the children show. */
export function RecordedStepHint({ children }: { children: ReactNode }): ReactNode {
  const { run, checkpoint } = useSelection();
  const host = useSnapshot(({ catalog }) => hostOf(catalog, run));
  if (host === run) return children;
  const next =
    host.checkpoints.find(({ step }) => step !== null && step >= checkpoint.step!) ??
    host.checkpoints.at(-1)!;
  return (
    <>
      This is a recording of one step.{' '}
      <Button look="link" onClick={() => select({ checkpoint: next.id })}>
        Go to the run’s checkpoint at {placeName(host, next)}
      </Button>
    </>
  );
}
