import type { ReactNode } from 'react';
import styles from './cards.module.css';
import { Heading } from './panels';

export interface Tile {
  readonly label: string;
  readonly value: string;
  readonly note?: ReactNode;
}

/** A row of headline figures. */
export function Tiles({ tiles }: { tiles: readonly Tile[] }): ReactNode {
  return (
    <dl className={styles.tiles}>
      {tiles.map(({ label, value, note }) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>
            <strong>{value}</strong> {note && <small>{note}</small>}
          </dd>
        </div>
      ))}
    </dl>
  );
}

interface CardProps {
  readonly title: string;
  readonly aside?: ReactNode;
  readonly children: ReactNode;
}

export function Card({ title, aside, children }: CardProps): ReactNode {
  return (
    <section className={styles.card} aria-label={title}>
      <Heading title={title} aside={aside} />
      {children}
    </section>
  );
}

/** A view made of cards, which scrolls. */
export function Sheet({ children }: { children: ReactNode }): ReactNode {
  return (
    <div className={styles.sheet} data-sheet tabIndex={0}>
      {children}
    </div>
  );
}

/** A plain table that scrolls sideways where it must. Cells with `data-number` align right. */
export function CardTable({ children }: { children: ReactNode }): ReactNode {
  return (
    <div className={styles.table} tabIndex={0}>
      <table>{children}</table>
    </div>
  );
}
