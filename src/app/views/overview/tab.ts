import { lazy } from '../../kit/lazy';
import type { Tab } from '../tab';

export default {
  id: 'overview',
  title: 'Overview',
  order: 10,
  isAvailable: (selection) => (selection?.checkpoint.tensors.length ?? 0) > 1,
  View: lazy(() => import('./OverviewView')),
} satisfies Tab;
