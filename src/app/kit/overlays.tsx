import { ChevronDown, X } from 'lucide-react';
import { useEffect, useId, useLayoutEffect, useRef, type ReactNode } from 'react';
import { Button } from './controls';
import styles from './overlays.module.css';

interface DialogProps {
  readonly title: string;
  readonly onClose: () => void;
  readonly children: ReactNode;
}

/** Modal for as long as it is mounted. Its first field, if it has one, takes the focus. */
export function Dialog({ title, onClose, children }: DialogProps): ReactNode {
  const ref = useRef<HTMLDialogElement>(null);
  useEffect(() => {
    const opener = document.activeElement;
    ref.current?.showModal();
    ref.current?.querySelector<HTMLElement>('input:not([readonly], [type=checkbox])')?.focus();
    return () => {
      if (opener instanceof HTMLElement) opener.focus();
    };
  }, []);
  return (
    <dialog ref={ref} className={styles.dialog} aria-label={title} closedby="any" onClose={onClose}>
      <div className={styles.title}>
        <h2>{title}</h2>
        <Button look="quiet" aria-label="Close" onClick={onClose}>
          <X size={16} />
        </Button>
      </div>
      {children}
    </dialog>
  );
}

const GAP = 6;

interface PopoverProps {
  readonly label: ReactNode;
  readonly look?: 'plain' | 'quiet';
  readonly children: ReactNode;
}

/** A button that opens a small panel beneath it, or above it near the foot of the window. */
export function Popover({ label, look, children }: PopoverProps): ReactNode {
  const id = useId();
  const button = useRef<HTMLButtonElement>(null);
  const opened = useRef<HTMLElement>(null);
  function place(): void {
    if (!opened.current || !button.current) return;
    const { style } = opened.current;
    const anchor = button.current.getBoundingClientRect();
    const opensLeftward = anchor.left > innerWidth / 2;
    const edge = Math.max(GAP, opensLeftward ? innerWidth - anchor.right : anchor.left);
    const opensUpward = anchor.top > 0.6 * innerHeight;
    style.top = opensUpward ? 'auto' : `${anchor.bottom + GAP}px`;
    style.bottom = opensUpward ? `${innerHeight - anchor.top + GAP}px` : 'auto';
    style.left = opensLeftward ? 'auto' : `${edge}px`;
    style.right = opensLeftward ? `${edge}px` : 'auto';
    style.maxWidth = `${innerWidth - edge - GAP}px`;
    style.maxHeight = `${(opensUpward ? anchor.top : innerHeight - anchor.bottom) - 2 * GAP}px`;
  }
  // What is done in the panel may move its button.
  useLayoutEffect(place);
  return (
    <>
      <Button ref={button} look={look} popoverTarget={id}>
        {label}
        <ChevronDown size={13} />
      </Button>
      <div
        id={id}
        popover="auto"
        className={styles.popover}
        onBeforeToggle={({ currentTarget, newState }) => {
          opened.current = newState === 'open' ? currentTarget : null;
          place();
        }}
      >
        {children}
      </div>
    </>
  );
}

interface MenuItemProps {
  readonly onClick: () => void;
  readonly disabled?: boolean;
  readonly children: ReactNode;
}

/** A command in a `Popover`, which it closes. */
export function MenuItem({ onClick, ...rest }: MenuItemProps): ReactNode {
  return (
    <button
      type="button"
      className={styles.item}
      onClick={(event) => {
        event.currentTarget.closest<HTMLElement>('[popover]')?.hidePopover();
        onClick();
      }}
      {...rest}
    />
  );
}
