import { create } from 'zustand';
import type { Backend } from '../../backend/backend';
import { EMPTY_SNAPSHOT, type Snapshot } from '../../engine/snapshot';

/** The one that the app was mounted with. */
export let backend: Backend;

/** Component tests fill this with `useSnapshot.setState`. */
export const useSnapshot = create<Snapshot>(() => EMPTY_SNAPSHOT);

let isConnected = false;

/** Gives the function that disconnects. */
export function connect(own: Backend): () => void {
  if (isConnected) throw new Error('ckptscope is mounted in this document already.');
  isConnected = true;
  backend = own;
  useSnapshot.setState(own.snapshot, true);
  const unsubscribe = own.subscribe((snapshot) => useSnapshot.setState(snapshot, true));
  return () => {
    unsubscribe();
    useSnapshot.setState(EMPTY_SNAPSHOT, true);
    isConnected = false;
  };
}
