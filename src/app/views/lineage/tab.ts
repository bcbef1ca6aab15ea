import { lazy } from '../../kit/lazy';
import type { Tab } from '../tab';

export default {
  id: 'lineage',
  title: 'Lineage',
  order: 26,
  isAvailable: (selection, { recordedDeltas }) =>
    recordedDeltas.length > 0 || (selection?.run.checkpoints.some(({ entry }) => entry) ?? false),
  View: lazy(() => import('./LineageView')),
} satisfies Tab;
