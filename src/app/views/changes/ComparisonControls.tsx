import type { ReactNode } from 'react';
import { againstRun } from '../../../compare/grid';
import { hasSteps, placeName, runTitle } from '../../../compare/places';
import { formatShare } from '../../../model/wording';
import { moveCheckpoint } from '../../state/arrangement';
import { AGAINST, TOLERANCE, useComparison } from '../../state/comparison';
import { writeParam } from '../../state/params';
import { useSelection } from '../../state/selection';
import { useSnapshot } from '../../state/session';
import { Button, Select } from '../../kit/controls';

const TOLERANCES = new Map([
  [0, 'Exact'],
  [1e-6, 'Within 1e-6 (f32)'],
  [0.001, 'Within 0.1% (f16)'],
  [0.004, 'Within 0.4% (bf16)'],
  [0.02, 'Within 2% (8-bit)'],
  [0.15, 'Within 15% (4-bit)'],
]);

/** What to compare with, and how exactly. Goes inside a `Toolbar`. */
export function ComparisonControls(): ReactNode {
  const runs = useSnapshot((snapshot) => snapshot.catalog.runs);
  const { run: own } = useSelection();
  const { reference, tolerance, from, to } = useComparison();
  let against = '';
  if (reference.kind === 'run') against = againstRun(reference.run);
  if (reference.kind === 'baseline') against = reference.run.checkpoints[reference.index]!.id;
  const references: [string, string][] = [
    ['', 'Against previous'],
    ...runs
      .filter((run) => run !== own)
      .map((run): [string, string] => [againstRun(run), `Against run ${runTitle(run)}`]),
    ...runs.flatMap((run) =>
      run.checkpoints.map((checkpoint): [string, string] => [
        checkpoint.id,
        `Against ${run === own ? '' : `${runTitle(run)}, `}${placeName(run, checkpoint)}`,
      ]),
    ),
  ];
  const tolerances = new Map([[tolerance, `Within ${formatShare(tolerance)}`], ...TOLERANCES]);
  // Without steps, the order of two files is only that of their names.
  const canSwap =
    from && own.checkpoints.length === 2 && own.checkpoints.includes(from) && !hasSteps(own);
  return (
    <>
      <Select
        label="Compare with"
        value={against}
        options={references}
        onChange={(id) => writeParam(AGAINST, id || null)}
      />
      {canSwap && (
        <Button
          title={`Compare from ${to.label} to ${from.label}`}
          onClick={() => {
            moveCheckpoint(from, own, 1);
            writeParam(AGAINST, null);
          }}
        >
          Swap
        </Button>
      )}
      <Select
        label="Tolerance"
        value={String(tolerance)}
        options={[...tolerances]
          .sort(([a], [b]) => a - b)
          .map(([value, text]) => [String(value), text])}
        onChange={(value) => writeParam(TOLERANCE, Number(value))}
      />
    </>
  );
}
