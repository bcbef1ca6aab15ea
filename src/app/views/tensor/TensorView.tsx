import type { ReactNode } from 'react';
import { exactText } from '../../../measure/tiles/value-text';
import { statisticsOf } from '../../../model/measurements';
import { shapeText } from '../../../model/shape-text';
import { shownName, countOf, hasValues, type Tensor } from '../../../model/tensor';
import { select, useSelection, type Selection } from '../../state/selection';
import { useSnapshot } from '../../state/session';
import { useShaper } from '../../state/shapes';
import { useJob } from '../../state/use-job';
import { storedSheetOf, useAbsence, type Absence } from '../heatmap/loading/absence';
import { Heatmap } from '../heatmap/Heatmap';
import { useDrawnMark } from '../heatmap/loading/use-marks';
import { Button } from '../../kit/controls';
import { Hint, Placeholder } from '../../kit/panels';
import styles from './TensorView.module.css';
import { trackName } from '../../kit/tensor-names';

function Missing({ selection: { track, run, index } }: { selection: Selection }): ReactNode {
  if (!track)
    return (
      <Placeholder title="No tensor is selected">Choose one from the list of tensors.</Placeholder>
    );
  const later = track.tensors.findIndex((tensor, at) => tensor && at > index);
  const nearest = run.checkpoints[later >= 0 ? later : track.tensors.findLastIndex(Boolean)]!;
  return (
    <Placeholder title={`${trackName(track.tensors)} is not in this checkpoint`}>
      It {later >= 0 ? 'comes in' : 'was last in'}{' '}
      <Button look="link" onClick={() => select({ checkpoint: nearest.id })}>
        {nearest.label}
      </Button>
      .
    </Placeholder>
  );
}

function Scalar({ tensor }: { tensor: Tensor }): ReactNode {
  const head = useSnapshot(({ measurements }) => statisticsOf(measurements, tensor)?.head[0]);
  const input = hasValues(tensor) ? { tensors: [tensor], index: tensor.shape.map(() => 0) } : null;
  const { value: read, latest, error } = useJob('heatmap.values', tensor.id, input, 'instant');
  const value = input ? latest?.values[0] : head;
  useDrawnMark(tensor.id, read !== undefined);
  if (error)
    return (
      <Placeholder state="error" title="Its value cannot be read">
        {error.message}
      </Placeholder>
    );
  return (
    <div className={styles.scalar}>
      <output data-nan={Number.isNaN(value)}>
        {value === undefined ? '…' : exactText(value, tensor.dtype)}
      </output>
      <Hint>
        {shownName(tensor)} · {tensor.dtype} · {shapeText(tensor)}
      </Hint>
    </div>
  );
}

function Absent({ tensor, absence }: { tensor: Tensor; absence: Absence }): ReactNode {
  const head = useSnapshot(({ measurements }) => statisticsOf(measurements, tensor)?.head) ?? [];
  return (
    <Placeholder state={absence.state} title={absence.title}>
      {absence.reason}
      {head.length > 0 && (
        <p className={styles.head}>
          Its statistics are known, and it begins{' '}
          <code>
            {head.map((value) => exactText(value, tensor.dtype)).join(', ')}
            {head.length < countOf(tensor.shape) && ', …'}
          </code>
        </p>
      )}
    </Placeholder>
  );
}

function Present({ flat, origin }: { flat: Tensor; origin: string }): ReactNode {
  const tensor = useShaper()(flat);
  const absence = useAbsence(tensor);
  const head = useSnapshot(({ measurements }) => statisticsOf(measurements, tensor)?.head);
  const isKnown = !absence || (absence.state === 'empty' && head?.length === 1);
  if (countOf(tensor.shape) === 1 && isKnown) return <Scalar tensor={tensor} />;
  if (absence && !storedSheetOf(tensor)) return <Absent tensor={tensor} absence={absence} />;
  return (
    <Heatmap subjects={[{ tensor }]} flat={flat} origin={origin}>
      {absence && (
        <Hint>
          {absence.title}. {absence.reason}
        </Hint>
      )}
    </Heatmap>
  );
}

export default function TensorView(): ReactNode {
  const selection = useSelection();
  return selection.tensor ? (
    <Present flat={selection.tensor} origin={selection.checkpoint.label} />
  ) : (
    <Missing selection={selection} />
  );
}
