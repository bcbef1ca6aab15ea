import { useMemo, type ReactNode } from 'react';
import { hasSteps } from '../../../compare/places';
import { useComparison } from '../../state/comparison';
import { useParam } from '../../state/params';
import { useSelection } from '../../state/selection';
import { useSnapshot } from '../../state/session';
import { Button, Select } from '../../kit/controls';
import { Placeholder } from '../../kit/panels';
import { Toolbar } from '../../kit/Toolbar';
import { useAxis } from '../timeline/axis';
import { domainOf } from './cells';
import styles from './ChangesView.module.css';
import { ComparisonControls } from './ComparisonControls';
import { Legend } from './Legend';
import { Matrix } from './Matrix';
import { METRIC, METRICS, PER_STEP, type MetricId } from './metrics';
import { PairingNote } from './PairingNote';
import { RecordedStepHint } from './RecordedStepHint';
import { FOLDS, openAtFirst, outlineOf, rowsOf } from './rows';
import { useMeasuredGrid } from './use-changes';

const METRIC_OPTIONS = Object.entries(METRICS).map(
  ([id, { title }]) => [id as MetricId, title] as const,
);

export default function ChangesView(): ReactNode {
  const comparison = useComparison();
  const { grid, reference, tolerance } = comparison;
  const { run } = useSelection();
  const measurements = useSnapshot((snapshot) => snapshot.measurements);
  const telling = useSnapshot(({ diagnosis, complete }) =>
    complete ? diagnosis.verdict?.target?.tensor : undefined,
  );
  const [metric, setMetric] = useParam(METRIC);
  const [wantsPerStep, setPerStep] = useParam(PER_STEP);
  const [folds] = useParam(FOLDS);
  const {
    axis: { placeOf },
    shown: [low, high],
  } = useAxis();
  useMeasuredGrid(comparison);

  const canBePerStep = hasSteps(run) && reference.kind !== 'run' && grid.intervals.length > 1;
  const perStep = wantsPerStep && canBePerStep;
  const reading = useMemo(
    () => ({ metric: METRICS[metric], perStep, tolerance }),
    [metric, perStep, tolerance],
  );
  const domain = useMemo(
    () => domainOf(grid, reading, measurements),
    [grid, reading, measurements],
  );
  const outline = useMemo(() => outlineOf(grid.tracks), [grid]);
  const atFirst = useMemo(
    () =>
      openAtFirst(
        outline,
        grid.tracks.find(({ name }) => name === telling),
      ),
    [outline, grid, telling],
  );
  const rows = useMemo(() => rowsOf(outline, atFirst, folds), [outline, atFirst, folds]);
  const columns = useMemo(() => {
    const brushed = grid.intervals.map(
      ({ to, toIndex }) => placeOf(to, toIndex) >= low && placeOf(to, toIndex) <= high,
    );
    return brushed.includes(true)
      ? ([brushed.indexOf(true), brushed.lastIndexOf(true) + 1] as const)
      : ([0, brushed.length] as const);
  }, [grid, placeOf, low, high]);

  return (
    <div className={styles.view}>
      <Toolbar>
        <Select label="Colour by" value={metric} options={METRIC_OPTIONS} onChange={setMetric} />
        {canBePerStep && (
          <Button aria-pressed={perStep} onClick={() => setPerStep(!perStep)}>
            Per step
          </Button>
        )}
        <ComparisonControls />
      </Toolbar>
      {grid.intervals.length === 0 ? (
        <Placeholder title="Nothing to compare">
          <RecordedStepHint>
            {reference.kind === 'run'
              ? 'The two runs have no step in common.'
              : 'This run has one checkpoint.'}{' '}
            Choose a checkpoint to compare with, above.
          </RecordedStepHint>
        </Placeholder>
      ) : (
        <>
          <PairingNote comparison={comparison} />
          <Matrix
            comparison={comparison}
            rows={rows}
            columns={columns}
            reading={reading}
            domain={domain}
          />
          <Legend reading={reading} domain={domain} />
        </>
      )}
    </div>
  );
}
