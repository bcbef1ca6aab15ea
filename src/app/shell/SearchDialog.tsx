import { useId, useMemo, useState, type KeyboardEvent, type ReactNode } from 'react';
import { Input } from '../kit/controls';
import { Dialog } from '../kit/overlays';
import { Hint } from '../kit/panels';
import styles from './dialogs.module.css';
import { search, type Hit } from './search';

const reveal = (element: Element | null): void => element?.scrollIntoView({ block: 'nearest' });

export default function SearchDialog({ onClose }: { onClose: () => void }): ReactNode {
  const id = useId();
  const [{ query, cursor }, setState] = useState({ query: '', cursor: 0 });
  const { hits, leftOut } = useMemo(() => search(query), [query]);

  function run(hit: Hit | undefined): void {
    if (!hit) return;
    onClose();
    hit.run();
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (!['Enter', 'ArrowDown', 'ArrowUp'].includes(event.key)) return;
    event.preventDefault();
    if (event.key === 'Enter') run(hits[cursor]);
    else
      setState({
        query,
        cursor: (cursor + (event.key === 'ArrowDown' ? 1 : hits.length - 1)) % hits.length || 0,
      });
  }

  return (
    <Dialog title="Search" onClose={onClose}>
      <div className={styles.body}>
        <Input
          role="combobox"
          aria-label="Tensors, nodes and commands"
          aria-expanded={hits.length > 0}
          aria-controls={id}
          aria-activedescendant={hits.length > 0 ? `${id}-${cursor}` : undefined}
          placeholder="Words of a name; * stands for any text"
          value={query}
          onChange={(event) => setState({ query: event.target.value, cursor: 0 })}
          onKeyDown={onKeyDown}
        />
        <div
          id={id}
          role="listbox"
          aria-label="Results"
          className={styles.hits}
          hidden={hits.length === 0}
        >
          {hits.map((hit, index) => (
            <button
              key={index}
              ref={index === cursor ? reveal : undefined}
              id={`${id}-${index}`}
              type="button"
              role="option"
              tabIndex={index === cursor ? 0 : -1}
              aria-selected={index === cursor}
              onClick={() => run(hit)}
            >
              <span>{hit.title}</span> <small>{hit.detail}</small>
            </button>
          ))}
        </div>
        {leftOut.length > 0 && (
          <Hint>More match: {leftOut.join(', ')}. Add a word to narrow them.</Hint>
        )}
        {hits.length === 0 && <Hint>Nothing has such a name.</Hint>}
      </div>
    </Dialog>
  );
}
