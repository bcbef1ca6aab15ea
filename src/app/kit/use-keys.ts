import { useEffect, useEffectEvent } from 'react';

/**
 * Page-wide single keys, by `KeyboardEvent.key`. They rest while the user types or a dialog is
 * open, and yield to a focused element that called `preventDefault`.
 */
export function useKeys(actions: Readonly<Record<string, () => void>>): void {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target instanceof Element && event.target.closest('input, select, textarea, dialog'))
      return;
    // Space presses the control that has the focus.
    if (
      event.key === ' ' &&
      event.target instanceof Element &&
      event.target.closest('button, summary')
    )
      return;
    const action = actions[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  });
  useEffect(() => {
    const controller = new AbortController();
    addEventListener('keydown', (event) => onKey(event), controller);
    return () => controller.abort();
  }, []);
}
