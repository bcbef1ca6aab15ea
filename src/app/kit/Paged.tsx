import { useState, type ReactNode } from 'react';
import { formatCount } from '../../model/wording';
import { Button } from './controls';
import styles from './panels.module.css';

interface PagedProps<Item> {
  readonly items: readonly Item[];
  readonly first?: number;
  /** Gives a keyed `<li>`. */
  readonly row: (item: Item, index: number) => ReactNode;
}

/** The first rows of a list that may be very long, and a button for more. */
export function Paged<Item>({ items, first = 20, row }: PagedProps<Item>): ReactNode {
  const [count, setCount] = useState(first);
  return (
    <>
      {items.slice(0, count).map(row)}
      {items.length > count && (
        <li className={styles.more}>
          <Button look="link" onClick={() => setCount(count * 3)}>
            {formatCount(items.length - count)} more
          </Button>
        </li>
      )}
    </>
  );
}
