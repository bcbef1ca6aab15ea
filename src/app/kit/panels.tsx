import type { ReactNode } from 'react';
import styles from './panels.module.css';

interface SectionProps {
  readonly title: string;
  /** A count or a link at the right of the title. */
  readonly aside?: ReactNode;
  readonly children: ReactNode;
}

export function Section({ title, aside, children }: SectionProps): ReactNode {
  return (
    <section className={styles.section}>
      <Heading title={title} aside={aside} />
      {children}
    </section>
  );
}

export function Heading({ title, aside }: Omit<SectionProps, 'children'>): ReactNode {
  return (
    <div className={styles.heading}>
      <h2>{title}</h2>
      {aside !== undefined && <span>{aside}</span>}
    </div>
  );
}

/** What an inspector is about. */
export function Subject({ name, detail }: { name: string; detail?: string }): ReactNode {
  return (
    <div className={styles.subject}>
      <strong>{breakable(name)}</strong>
      {detail && <code>{detail}</code>}
    </div>
  );
}

export type Fact = readonly [key: ReactNode, value: ReactNode];

/** Grey keys beside strong values. Falsy rows are left out. */
export function Facts({ rows }: { rows: readonly (Fact | false | null | undefined)[] }): ReactNode {
  return (
    <dl className={styles.facts}>
      {rows.map(
        (row, index) =>
          row && (
            <div key={index}>
              <dt>{row[0]}</dt>
              <dd>{row[1]}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

export type Tone = 'nan' | 'error' | 'warning' | 'good' | 'plain';

export function Badge({ tone, children }: { tone: Tone; children: ReactNode }): ReactNode {
  return (
    <span className={styles.badge} data-tone={tone}>
      {children}
    </span>
  );
}

export function Hint({ children }: { children: ReactNode }): ReactNode {
  return <p className={styles.hint}>{children}</p>;
}

interface PlaceholderProps {
  readonly state?: 'empty' | 'loading' | 'error';
  readonly title: string;
  readonly children?: ReactNode;
}

/** Fills a panel that has nothing to show. */
export function Placeholder({ state = 'empty', title, children }: PlaceholderProps): ReactNode {
  return (
    <div
      className={styles.placeholder}
      data-state={state}
      role={state === 'error' ? 'alert' : 'status'}
    >
      <strong>{title}</strong>
      {children && <div>{children}</div>}
    </div>
  );
}

/** A long name breaks after its dots and slashes. */
export function breakable(name: string): ReactNode {
  return name.split(/(?<=[./])/).flatMap((part, at) => [part, <wbr key={at} />]);
}
