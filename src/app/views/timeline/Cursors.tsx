import type { ReactNode } from 'react';
import type { Curve } from './curves';
import { heightOf } from './paint-curve';
import type { Scale } from './scales';
import styles from './Timeline.module.css';
import { pointAt } from './trace';

interface CursorsProps {
  readonly x: Scale;
  readonly y: Scale | undefined;
  readonly pointed?: number;
  readonly marked?: number;
  /** The curve on which the mark is ringed. */
  readonly curve?: Curve;
}

/** The lines at the step under the pointer and at the marked one. They move with no repaint. */
export function Cursors({ x, y, pointed, marked, curve }: CursorsProps): ReactNode {
  const [low, high] = x.domain() as [number, number];
  const isShown = (step?: number): step is number =>
    step !== undefined && step >= low && step <= high;
  const at = curve && isShown(marked) ? pointAt(curve.series, marked) : undefined;
  const value = curve?.series.values[at ?? -1];
  return (
    <>
      {isShown(pointed) && <i className={styles.pointed} style={{ left: x(pointed) }} />}
      {isShown(marked) && <i className={styles.marked} style={{ left: x(marked) }} />}
      {y && Number.isFinite(value) && (
        <i
          className={styles.ring}
          style={{ left: x(curve!.series.steps[at!]!), top: heightOf(y, value!) }}
        />
      )}
    </>
  );
}
