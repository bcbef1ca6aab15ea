import type { ReactNode } from 'react';
import { changeOf, explained } from '../../../compare/change';
import { placeName } from '../../../compare/places';
import type { Checkpoint } from '../../../model/checkpoint';
import { commonParts, differenceOf, reshapedOf } from '../../../model/derived';
import { statisticsOf } from '../../../model/measurements';
import { hasValues, sameShape, type Tensor } from '../../../model/tensor';
import { formatShape, formatValue } from '../../../model/wording';
import { useComparison, type Comparison } from '../../state/comparison';
import { useSelection } from '../../state/selection';
import { useSnapshot } from '../../state/session';
import { useShaper } from '../../state/shapes';
import { ComparisonControls } from '../changes/ComparisonControls';
import { RecordedStepHint } from '../changes/RecordedStepHint';
import { storedSheetOf, useAbsence } from '../heatmap/loading/absence';
import { Heatmap } from '../heatmap/Heatmap';
import { Hint, Placeholder } from '../../kit/panels';
import { Toolbar } from '../../kit/Toolbar';

function Nothing(props: Parameters<typeof Placeholder>[0]): ReactNode {
  return (
    <>
      <Toolbar>
        <ComparisonControls />
      </Toolbar>
      <Placeholder {...props} />
    </>
  );
}

type Pair = Comparison & {
  readonly from: Checkpoint;
  readonly before: Tensor;
  readonly after: Tensor;
  readonly isTurned: boolean;
};

function SideBySide({ pair, difference: flat }: { pair: Pair; difference: Tensor }): ReactNode {
  const { reference, from, to, before, after, tolerance } = pair;
  const { run } = useSelection();
  const difference = useShaper()(flat);
  const absence = useAbsence(difference);
  const statistics = useSnapshot(({ measurements }) => statisticsOf(measurements, before));
  // As in the Changes view, the tolerance is a share of the largest value.
  const quiet = tolerance * Math.max(statistics?.max ?? 0, -(statistics?.min ?? 0));
  const fromRun = reference.kind === 'previous' ? run : reference.run;
  const places = [
    [fromRun, from],
    [run, to],
  ] as const;
  const sides = commonParts(before, after)!.map((part, side) => {
    const [own, checkpoint] = places[side]!;
    const words = [
      before.dtype !== after.dtype && part.dtype,
      fromRun !== run && own.name,
      placeName(own, checkpoint),
      side === 1 && pair.isTurned && 'transposed back',
    ];
    return {
      tensor: reshapedOf(part, difference.shape),
      title: side === 0 ? 'Before' : 'After',
      detail: words.filter(Boolean).join(' · '),
    };
  });
  const detail = quiet > 0 ? `beyond ±${formatValue(quiet, 2)}` : 'after − before';
  const subjects = [...sides, { tensor: difference, title: 'Difference', detail }].filter(
    ({ tensor }) => !absence || (!hasValues(tensor) && storedSheetOf(tensor)),
  );
  if (absence && subjects.length === 0)
    return (
      <Nothing state={absence.state} title={absence.title}>
        {absence.reason}
      </Nothing>
    );
  return (
    <Heatmap subjects={subjects} flat={flat} origin={`${from.label} → ${to.label}`} quiet={quiet}>
      <ComparisonControls />
      {!sameShape(before.shape, after.shape) && (
        <Hint>
          Resized from {formatShape(before.shape)} to {formatShape(after.shape)}: this is the part
          that both have.
        </Hint>
      )}
      {absence && (
        <Hint>
          {absence.title}. {absence.reason}
        </Hint>
      )}
    </Heatmap>
  );
}

const NO_EARLIER = {
  previous:
    'This is the first checkpoint. Move to a later one, or choose another to compare it with.',
  baseline: 'This is the baseline. Move to another checkpoint to compare that with it.',
  run: 'The other run has no checkpoint at this step.',
};

export default function CompareView(): ReactNode {
  const comparison = useComparison();
  const { reference, track, from, to, before } = comparison;
  // A transposed tensor is shown turned back, as it is measured.
  const measurements = useSnapshot((snapshot) => snapshot.measurements);
  const change = changeOf(before, comparison.after, measurements);
  const turned = change && explained(change, measurements).explanation?.aligned?.tensor;
  const after = turned ?? comparison.after;
  if (!from)
    return (
      <Nothing title="Nothing to compare with">
        <RecordedStepHint>{NO_EARLIER[reference.kind]}</RecordedStepHint>
      </Nothing>
    );
  if (!track && !after)
    return <Nothing title="No tensor is selected">Choose one from the list of tensors.</Nothing>;
  if (!before || !after) {
    const holder = after ? to : before && from;
    return (
      <Nothing
        title={
          holder ? `Only ${holder.label} has this tensor` : 'Neither checkpoint has this tensor'
        }
      >
        If it has another name there, add a rename rule in the Changes view.
      </Nothing>
    );
  }
  const difference = differenceOf(before, after);
  if (!difference) {
    return (
      <Nothing title="Its number of axes changed">
        The values of {formatShape(before.shape)} and {formatShape(after.shape)} do not correspond.
      </Nothing>
    );
  }
  return (
    <SideBySide
      pair={{ ...comparison, from, before, after, isTurned: turned !== undefined }}
      difference={difference}
    />
  );
}
