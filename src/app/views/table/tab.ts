import { lazy } from '../../kit/lazy';
import type { Tab } from '../tab';

export default {
  id: 'table',
  title: 'Table',
  order: 60,
  isAvailable: (selection) => (selection?.checkpoint.tensors.length ?? 0) > 1,
  View: lazy(() => import('./TableView')),
  keys: [
    ['↑ ↓', 'Select a row'],
    ['Enter', 'Open its heatmap'],
  ],
} satisfies Tab;
