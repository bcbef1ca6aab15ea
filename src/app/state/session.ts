import { create } from 'zustand';
import { Session } from '../../engine/session';
import type { Snapshot } from '../../engine/snapshot';
import { webWorkerPool } from './web-workers';

export const session = new Session(webWorkerPool());

/** Component tests fill this with `useSnapshot.setState`. */
export const useSnapshot = create<Snapshot>(() => session.snapshot);

session.subscribe((snapshot) => useSnapshot.setState(snapshot, true));
