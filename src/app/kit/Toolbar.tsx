import { createContext, use, type ReactNode } from 'react';
import { createPortal } from 'react-dom';

export const ToolbarSlot = createContext<HTMLElement | null>(null);

/** A view's controls, shown at the right of the tabs. They wrap where the page is narrow. */
export function Toolbar({ children }: { children: ReactNode }): ReactNode {
  const slot = use(ToolbarSlot);
  return slot ? createPortal(children, slot) : children;
}
