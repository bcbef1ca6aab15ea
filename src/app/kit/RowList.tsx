import { useVirtualizer } from '@tanstack/react-virtual';
import {
  useEffect,
  useId,
  useRef,
  useState,
  type AriaAttributes,
  type HTMLAttributes,
  type KeyboardEvent,
  type ReactNode,
} from 'react';
import { clamp } from '../../model/clamp';
import { useSize } from './canvas';
import styles from './RowList.module.css';

const ROW_HEIGHT = 25;
const PAGE_ROWS = 12;
/** Firefox starts no drag that carries nothing. */
const ROW_TYPE = 'application/x-row';

interface RowListProps {
  readonly label: string;
  readonly role: 'listbox' | 'tree';
  readonly count: number;
  /** -1 for none. */
  readonly selected: number;
  readonly row: (index: number) => ReactNode;
  readonly rowAria?: (index: number) => AriaAttributes;
  /** A click, Enter or Space. */
  readonly onChoose: (index: number) => void;
  /** The cursor came here by keyboard. */
  readonly onCursor?: (index: number) => void;
  /** Left (-1) or right (1) on a row; gives the row that the cursor then stands on. */
  readonly onSideways?: (index: number, direction: -1 | 1) => number;
  /** A row was dragged to another place, or moved there by Alt and an arrow key. */
  readonly onMove?: (from: number, to: number) => void;
}

/** A list of any length that is one stop for Tab, and is walked with the arrow keys. */
export function RowList(props: RowListProps): ReactNode {
  const { label, role, count, selected, row, rowAria, onChoose, onCursor, onSideways, onMove } =
    props;
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const [moved, setMoved] = useState({ from: selected, to: selected });
  const [drag, setDrag] = useState<{ from: number; to: number }>();
  const cursor = Math.min(moved.from === selected ? moved.to : selected, count - 1);
  const virtualizer = useVirtualizer({
    count,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    // Half of the next row stays in sight, to show that there is one.
    scrollPaddingStart: ROW_HEIGHT / 2,
    scrollPaddingEnd: ROW_HEIGHT / 2,
    overscan: 8,
    useFlushSync: false,
  });
  const [measure, { height }] = useSize();
  useEffect(() => measure(scroller.current), [measure]);
  useEffect(() => {
    // A click on a branch shifts the selected row, and the list must not run after it.
    const isBrowsing = scroller.current === document.activeElement;
    if (selected >= 0 && height && !isBrowsing) virtualizer.scrollToIndex(selected);
  }, [selected, height, virtualizer]);
  if (moved.from !== selected) {
    setMoved({
      from: selected,
      to: scroller.current === document.activeElement ? moved.to : selected,
    });
  }

  function destination(key: string): number | undefined {
    if (onSideways && cursor >= 0 && (key === 'ArrowLeft' || key === 'ArrowRight')) {
      return onSideways(cursor, key === 'ArrowLeft' ? -1 : 1);
    }
    const steps: Record<string, number> = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: PAGE_ROWS,
      PageUp: -PAGE_ROWS,
      End: count,
      Home: -count,
    };
    const step = steps[key];
    return step === undefined ? undefined : clamp(cursor + step, 0, count - 1);
  }

  function onKeyDown(event: KeyboardEvent): void {
    if ((event.key === 'Enter' || event.key === ' ') && cursor >= 0) {
      event.preventDefault();
      onChoose(cursor);
    }
    const to = destination(event.key);
    if (to === undefined) return;
    event.preventDefault();
    setMoved({ from: selected, to });
    virtualizer.scrollToIndex(to);
    if (!onMove || !event.altKey) onCursor?.(to);
    else if (to !== cursor && cursor >= 0) onMove(cursor, to);
  }

  const dragging = (index: number): HTMLAttributes<HTMLElement> => ({
    draggable: true,
    onDragStart(event) {
      event.dataTransfer.setData(ROW_TYPE, '');
      event.dataTransfer.effectAllowed = 'move';
      setDrag({ from: index, to: index });
    },
    onDragOver(event) {
      if (!drag) return;
      event.preventDefault();
      if (drag.to !== index) setDrag({ ...drag, to: index });
    },
    onDrop() {
      if (drag && drag.from !== index) {
        setMoved({ from: selected, to: index });
        onMove?.(drag.from, index);
      }
      setDrag(undefined);
    },
    onDragEnd: () => setDrag(undefined),
  });

  const rows = virtualizer.getVirtualItems();
  return (
    // oxlint-disable-next-line jsx-a11y/no-static-element-interactions -- the role is a property
    <div
      ref={scroller}
      className={styles.list}
      role={role}
      aria-label={label}
      aria-activedescendant={
        rows.some(({ index }) => index === cursor) ? `${id}-${cursor}` : undefined
      }
      tabIndex={0}
      onKeyDown={onKeyDown}
    >
      <div style={{ height: virtualizer.getTotalSize() }}>
        {rows.map(({ index, start }) => (
          // oxlint-disable-next-line jsx-a11y/click-events-have-key-events, jsx-a11y/no-static-element-interactions -- the list takes the keys
          <div
            key={index}
            id={`${id}-${index}`}
            className={styles.row}
            style={{ top: start, height: ROW_HEIGHT }}
            role={role === 'tree' ? 'treeitem' : 'option'}
            aria-selected={index === selected}
            data-cursor={index === cursor || undefined}
            onClick={() => {
              setMoved({ from: selected, to: index });
              onChoose(index);
            }}
            data-drop={drag?.to === index ? Math.sign(index - drag.from) : undefined}
            {...(onMove && count > 1 && dragging(index))}
            {...rowAria?.(index)}
          >
            {row(index)}
          </div>
        ))}
      </div>
    </div>
  );
}

interface RowTextProps {
  readonly name: string;
  readonly title?: string;
  readonly depth?: number;
  /** Undefined for a leaf. */
  readonly isOpen?: boolean;
  /** Badges and a figure at the right. */
  readonly children?: ReactNode;
}

const INDENT = 12;

export function RowText({ name, title = name, depth, isOpen, children }: RowTextProps): ReactNode {
  return (
    <>
      {depth !== undefined && (
        <span
          className={styles.twisty}
          style={{ marginLeft: Math.min(depth, 8) * INDENT }}
          data-open={isOpen}
        />
      )}
      <code className={styles.name} title={title}>
        {name}
      </code>
      <span className={styles.aside}>{children}</span>
    </>
  );
}
