import { useState, type FormEvent, type ReactNode } from 'react';
import { indexText } from '../../../../measure/tiles/value-text';
import { statisticsOf } from '../../../../model/measurements';
import { countOf, unravel, type Shape, type Tensor } from '../../../../model/tensor';
import { formatBytes } from '../../../../model/wording';
import { useSnapshot } from '../../../state/session';
import { Button, Input } from '../../../kit/controls';
import { MenuItem, Popover } from '../../../kit/overlays';
import { Hint } from '../../../kit/panels';
import { useKeys } from '../../../kit/use-keys';
import styles from '../controls/Menus.module.css';
import type { Index } from './use-cursor';
import type { Finder } from './use-finder';

/** One number for each axis, negative from the end as in Python, or one row-major position. */
function parseIndex(text: string, shape: Shape): Index | null {
  const words = text.split(/[\s,()[\]]+/).filter(Boolean);
  const sizes = words.length === 1 ? [countOf(shape)] : shape;
  const index = words.map((word, axis) => Number(word) + (Number(word) < 0 ? sizes[axis]! : 0));
  if (
    words.length !== sizes.length ||
    !index.every((at, axis) => Number.isInteger(at) && at >= 0 && at < sizes[axis]!)
  )
    return null;
  return words.length === 1 ? unravel(index[0]!, shape) : index;
}

interface FindProps {
  readonly tensor: Tensor;
  readonly finder: Finder;
  /** A NaN is in view, though the statistics may not be in yet. */
  readonly showsNan: boolean;
  readonly onJump: (index: Index) => void;
}

export function FindMenu({ tensor, finder, showsNan, onJump }: FindProps): ReactNode {
  const statistics = useSnapshot(({ measurements }) => statisticsOf(measurements, tensor));
  const [text, setText] = useState('');
  const [isWrong, setWrong] = useState(false);
  const { find, askBytes, isSearching, stop } = finder;
  useKeys(askBytes ? {} : { n: () => find('nan'), i: () => find('inf'), m: () => find('largest') });
  const last = indexText(tensor.shape.map((size) => size - 1));

  function go(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault();
    const index = parseIndex(text, tensor.shape);
    setWrong(!index);
    if (!index) return;
    event.currentTarget.closest<HTMLElement>('[popover]')?.hidePopover();
    onJump(index);
  }

  const keyOf = (key: string): ReactNode =>
    !askBytes && (
      <kbd className={styles.key} aria-hidden>
        {key}
      </kbd>
    );
  const hasNan = showsNan || (statistics?.nan ?? 0) > 0;
  return (
    <>
      {isSearching && (
        <span className={styles.late}>
          <Button look="quiet" onClick={stop}>
            Stop searching
          </Button>
        </span>
      )}
      {hasNan && !askBytes && (
        <Button onClick={() => find('nan')}>
          <span className={styles.nan} /> Next NaN
        </Button>
      )}
      <Popover label="Find">
        <MenuItem disabled={statistics?.nan === 0} onClick={() => find('nan')}>
          Next NaN {keyOf('N')}
        </MenuItem>
        <MenuItem
          disabled={statistics && statistics.posInf + statistics.negInf === 0}
          onClick={() => find('inf')}
        >
          Next Inf {keyOf('I')}
        </MenuItem>
        <MenuItem onClick={() => find('largest')}>Largest value {keyOf('M')}</MenuItem>
        <form className={styles.form} onSubmit={go}>
          {askBytes && <Hint>Each search fetches up to {formatBytes(askBytes)}.</Hint>}
          <label htmlFor="go-to-index">Go to index</label>
          <span>
            <Input
              id="go-to-index"
              placeholder={last}
              value={text}
              aria-invalid={isWrong}
              onChange={({ target }) => setText(target.value)}
            />
            <Button type="submit">Go</Button>
          </span>
          {isWrong && (
            <p role="alert" className={styles.fault}>
              Give an index up to {last}.
            </p>
          )}
        </form>
      </Popover>
    </>
  );
}
