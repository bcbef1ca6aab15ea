import '@fontsource-variable/inter';
import '@fontsource-variable/jetbrains-mono';
import './kit/theme.css';
import { createRoot } from 'react-dom/client';
import type { Backend } from '../backend/backend';
import { App } from './shell/App';
import { followSession } from './shell/landing';
import { applyFragment } from './state/link';
import { connect } from './state/session';

export interface MountOptions {
  readonly backend: Backend;
  /** What to show, as in the fragment of a link. */
  readonly view?: string;
}

/**
 * Draws the app in an element, which it fills, and gives the function that takes it away again.
 * It leaves the page's address and title alone. A document holds one at a time: use frames for more.
 */
export function mount(element: Element, { backend, view = '' }: MountOptions): () => void {
  applyFragment(view);
  const stopFollowing = followSession();
  const disconnect = connect(backend);
  const root = createRoot(element);
  root.render(<App />);
  return () => {
    root.unmount();
    stopFollowing();
    disconnect();
  };
}
