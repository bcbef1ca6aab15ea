import { useMemo } from 'react';
import type { Graph } from '../../../model/graph';
import { useComparison } from '../../state/comparison';
import { useParam } from '../../state/params';
import { useSelection } from '../../state/selection';
import { useSnapshot } from '../../state/session';
import { domainOf } from '../changes/cells';
import { METRICS } from '../changes/metrics';
import { useChanges, useMeasuredInterval } from '../changes/use-changes';
import { PAINT, type Paint } from './params';
import type { Evidence } from './weight-colouring';

const BY_RELATIVE_L2 = { metric: METRICS.l2, perStep: false, tolerance: 0 };

/** A model's graph in a run shows what changed, until the user chooses. */
export function usePaint({ derived }: Graph): Exclude<Paint, 'auto'> {
  const [paint] = useParam(PAINT);
  const { run } = useSelection();
  if (paint !== 'auto') return paint;
  return derived && run.checkpoints.length > 1 ? 'change' : 'state';
}

export function useEvidence(paint: Paint): Evidence {
  const comparison = useComparison();
  const { grid } = comparison;
  const interval = paint === 'change' || paint === 'quantisation' ? comparison.interval : undefined;
  const { run, index } = useSelection();
  const measurements = useSnapshot((snapshot) => snapshot.measurements);
  const all = useSnapshot(({ diagnosis }) => diagnosis.findings);
  useMeasuredInterval({ ...comparison, interval });
  const changes = useChanges({ ...comparison, interval });
  const isRun = paint === 'change' && grid.intervals.length > 1;
  const domain = useMemo(
    () => (isRun ? domainOf(grid, BY_RELATIVE_L2, measurements) : undefined),
    [isRun, grid, measurements],
  );
  return useMemo(() => {
    const passed = new Set(run.checkpoints.slice(0, index + 1).map(({ id }) => id));
    return {
      changes: interval && new Map(changes.map((it) => [it.after?.name ?? it.name, it])),
      domain,
      findings: all.filter(({ checkpoint }) => checkpoint === undefined || passed.has(checkpoint)),
    };
  }, [interval, changes, domain, all, run, index]);
}
