import { CircleDot } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Checkpoint, Run } from '../../../model/checkpoint';
import type { Incident } from '../../../model/incident';
import { formatCount } from '../../../model/wording';
import { select } from '../../state/selection';
import { useSnapshot } from '../../state/session';
import type { Axis } from './axis';
import styles from './RecordedSteps.module.css';
import type { Scale } from './scales';

const NAMES: Record<Incident['kind'], string> = {
  'non-finite-loss': 'loss not finite',
  'non-finite-gradient': 'gradient not finite',
  'loss-spike': 'loss spike',
};
/** In pixels. Pins that would overlap stand side by side. */
const PIN_WIDTH = 24;

interface RecordedStepsProps {
  readonly steps: readonly Run[];
  readonly selected: Checkpoint;
  readonly axis: Axis;
  readonly x: Scale;
}

/** A pin for each step that the flight recorder caught, which opens its graph. */
export function RecordedSteps({ steps, selected, axis, x }: RecordedStepsProps): ReactNode {
  const findings = useSnapshot(({ diagnosis }) => diagnosis.findings);
  const [left, right] = x.range() as [number, number];
  const pins: ReactNode[] = [];
  let free = -Infinity;
  for (const { id, step, incident } of steps.flatMap(({ checkpoints }) => checkpoints)) {
    // Where the checkpoints count epochs, a step has no place among them.
    const hasPlace = axis.isBySteps && axis.unit === 'step' && step !== null;
    const place = hasPlace ? x(axis.placeOfStep(step)) : left;
    if (!incident || place < left || place > right) continue;
    const at = Math.max(place, free);
    free = at + PIN_WIDTH;
    const rank = incident.rank === null ? '' : `, rank ${incident.rank}`;
    const name = `Recording of step ${formatCount(step ?? 0)}${rank}: ${NAMES[incident.kind]}`;
    const { node, tensor } =
      findings.find((it) => it.checkpoint === id && it.node !== undefined) ?? {};
    pins.push(
      <button
        key={id}
        type="button"
        style={{ left: at }}
        title={name}
        aria-label={name}
        aria-pressed={id === selected.id}
        data-kind={incident.kind}
        onClick={() => select({ checkpoint: id, node, tensor, evidence: 'computation' })}
      >
        <CircleDot size={14} />
      </button>,
    );
  }
  const caption = <span>recorded</span>;
  return (
    pins.length > 0 && (
      <div className={styles.pins}>
        {caption}
        {pins}
      </div>
    )
  );
}
