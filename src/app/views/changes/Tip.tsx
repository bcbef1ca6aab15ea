import type { ReactNode } from 'react';
import styles from './Tip.module.css';

interface TipProps {
  /** The pointer, in the window. */
  readonly at: { readonly x: number; readonly y: number };
  readonly title: string;
  readonly lines: readonly string[];
}

const GAP = 14;

/** Stands on the side of the pointer that has more room. */
export function Tip({ at: { x, y }, title, lines }: TipProps): ReactNode {
  const style = {
    ...(x > innerWidth / 2 ? { right: innerWidth - x + GAP } : { left: x + GAP }),
    ...(y > innerHeight / 2 ? { bottom: innerHeight - y + GAP } : { top: y + GAP }),
  };
  return (
    <div className={styles.tip} style={style} role="tooltip">
      <strong>{title}</strong>
      {lines.map((line, row) => line && <div key={row}>{line}</div>)}
    </div>
  );
}
