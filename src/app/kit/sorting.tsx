import { ArrowDown, ArrowUp } from 'lucide-react';
import type { AriaAttributes, ReactNode } from 'react';
import type { Param } from '../state/params';
import styles from './controls.module.css';

export interface Sorting {
  readonly column: string;
  readonly descending: boolean;
}

/** `std` sorts upward and `-std` downward; null is the order of the file. */
export function sortingParam(name: string, columns: readonly string[]): Param<Sorting | null> {
  return {
    name,
    fallback: null,
    parse(text) {
      const column = text.replace(/^-/, '');
      return columns.includes(column) ? { column, descending: column !== text } : undefined;
    },
    print: (sorting) => `${sorting?.descending ? '-' : ''}${sorting?.column}`,
  };
}

export function ariaSort(sorting: Sorting | null, column: string): AriaAttributes['aria-sort'] {
  if (sorting?.column !== column) return undefined;
  return sorting.descending ? 'descending' : 'ascending';
}

/** Rows without a value go last, either way. */
export function sortedBy<Row>(
  rows: readonly Row[],
  keyOf: (row: Row) => number | null | undefined,
  descending: boolean,
): Row[] {
  const keyed = rows.map((row) => ({ row, key: keyOf(row) ?? NaN }));
  const known = keyed
    .filter(({ key }) => !Number.isNaN(key))
    .sort((a, b) => (descending ? b.key - a.key : a.key - b.key));
  return [...known, ...keyed.filter(({ key }) => Number.isNaN(key))].map(({ row }) => row);
}

interface SortButtonProps {
  readonly column: string;
  readonly sorting: Sorting | null;
  readonly onSort: (sorting: Sorting | null) => void;
  /** Text sorts upward first, and numbers downward. */
  readonly isText?: boolean;
  readonly children: ReactNode;
}

export function SortButton({
  column,
  sorting,
  onSort,
  isText = false,
  children,
}: SortButtonProps): ReactNode {
  const current = sorting?.column === column ? sorting : undefined;
  const next =
    current?.descending === isText ? null : { column, descending: current ? isText : !isText };
  const Arrow = current?.descending ? ArrowDown : ArrowUp;
  return (
    <button
      type="button"
      className={styles.sort}
      data-active={current && true}
      onClick={() => onSort(next)}
    >
      {children}
      {current && <Arrow size={12} />}
    </button>
  );
}
