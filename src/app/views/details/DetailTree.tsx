import { useState, type ReactNode } from 'react';
import type { Detail } from '../../../model/detail';
import { formatCount } from '../../../model/wording';
import { Button } from '../../kit/controls';
import { Paged } from '../../kit/Paged';
import styles from './DetailTree.module.css';
import { entriesOf, inlineText, sizeOf, type Entry } from './entries';

const LONG_TEXT = 160;

function Leaf({ name, text }: { name: string; text: string }): ReactNode {
  const [isWhole, setWhole] = useState(false);
  const isCut = !isWhole && text.length > LONG_TEXT;
  return (
    <li className={styles.leaf}>
      <span>{name}</span>{' '}
      <code>
        {isCut ? `${text.slice(0, LONG_TEXT)}… ` : text}
        {isCut && (
          <Button look="link" onClick={() => setWhole(true)}>
            all
          </Button>
        )}
      </code>
    </li>
  );
}

function Branch({
  name,
  value,
  startsOpen,
}: {
  name: string;
  value: Detail;
  startsOpen: boolean;
}): ReactNode {
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <li>
      <details open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary>
          {name} <small>{formatCount(sizeOf(value))}</small>
        </summary>
        {isOpen && <DetailTree entries={entriesOf(value)} />}
      </details>
    </li>
  );
}

/** Keys and values of any depth; a branch is drawn only once it is opened. */
export function DetailTree({ entries }: { entries: readonly Entry[] }): ReactNode {
  return (
    <ul className={styles.tree}>
      <Paged
        items={entries}
        first={50}
        row={([name, value], index) => {
          const text = inlineText(value);
          const key = `${index} ${name}`;
          if (text !== undefined) return <Leaf key={key} name={name} text={text} />;
          return <Branch key={key} name={name} value={value} startsOpen={entries.length === 1} />;
        }}
      />
    </ul>
  );
}
