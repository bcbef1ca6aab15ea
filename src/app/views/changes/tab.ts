import { lazy } from '../../kit/lazy';
import type { Tab } from '../tab';

export default {
  id: 'changes',
  title: 'Changes',
  order: 40,
  isAvailable: (selection, { runs }) =>
    selection !== undefined &&
    selection.tracks.length > 0 &&
    (selection.run.checkpoints.length > 1 || runs.length > 1),
  View: lazy(() => import('./ChangesView')),
  Inspector: lazy(() => import('./ChangeInspector')),
  keys: [
    ['↑ ↓', 'Previous or next row'],
    ['Enter', 'Fold or unfold a module'],
  ],
} satisfies Tab;
