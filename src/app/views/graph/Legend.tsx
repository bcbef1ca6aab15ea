import { Check, Circle, Play, X } from 'lucide-react';
import { useMemo, type ReactNode } from 'react';
import { countStates, type Execution, type NodeState } from '../../../model/graph';
import { formatCount } from '../../../model/wording';
import { INF_COLOURS } from '../heatmap/colour/colours';
import type { Look } from './brush';
import styles from './Legend.module.css';
import { STATE_TONES, STATES } from './status';

const ICONS = { completed: Check, running: Play, failed: X, remaining: Circle };

export function StateMark({ state }: { state: NodeState }): ReactNode {
  const Icon = ICONS[state];
  const fill = state === 'running' ? 'currentColor' : 'none';
  const size = state === 'running' || state === 'remaining' ? 10 : 13;
  return (
    <Icon
      className={styles.mark}
      data-tone={STATE_TONES[state]}
      size={size}
      strokeWidth={2.6}
      fill={fill}
    />
  );
}

function States({
  execution,
  isOpenEnded,
}: {
  execution: Execution;
  isOpenEnded?: boolean;
}): ReactNode {
  const counts = countStates(execution);
  const done = isOpenEnded ? 'done' : `of ${formatCount(execution.states.length)} done`;
  const words = { completed: done, running: 'running', failed: 'failed', remaining: 'remaining' };
  return STATES.filter((state) => state === 'completed' || counts[state] > 0).map((state) => (
    <li key={state}>
      <StateMark state={state} />
      {formatCount(counts[state])} {words[state]}
    </li>
  ));
}

const SIGNS = [
  ['nan', 'NaN', 'var(--nan)'],
  ['posInf', '+Inf', INF_COLOURS.positive],
  ['negInf', '−Inf', INF_COLOURS.negative],
] as const;

/** The colours that stand for no number in the thumbnails. */
function Signs({ status }: Pick<Look, 'status'>): ReactNode {
  const signs = useMemo(() => {
    const pictured = [...status.health.spots.values()].filter(({ node }) => status.pictured(node));
    return SIGNS.filter(([sign]) => pictured.some(({ statistics }) => statistics[sign] > 0));
  }, [status]);
  return signs.map(([sign, text, background]) => (
    <li key={sign} title="In the thumbnails">
      <i className={styles.sign} style={{ background }} />
      {text}
    </li>
  ));
}

export function Legend({ execution, look }: { execution?: Execution; look?: Look }): ReactNode {
  const { key, ramp, lack } = look?.colouring ?? {};
  const isOpenEnded = look?.status.resume?.openEnded;
  return (
    <ul className={styles.legend} aria-label="Legend">
      {execution && !key && !ramp && !lack && (
        <States execution={execution} isOpenEnded={isOpenEnded} />
      )}
      {isOpenEnded && !ramp && <li>the rest is unknown</li>}
      {key?.map(({ text, tone }) => (
        <li key={text}>
          <i className={styles.swatch} data-tone={tone} />
          {text}
        </li>
      ))}
      {ramp && (
        <li title="On a logarithmic scale">
          {ramp.title} {ramp.low}
          <i
            className={styles.ramp}
            style={{ background: `linear-gradient(to right, ${ramp.colours.join()})` }}
          />
          {ramp.high}
        </li>
      )}
      {lack && <li>{lack}</li>}
      {look && <Signs status={look.status} />}
    </ul>
  );
}
