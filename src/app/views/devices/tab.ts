import { lazy } from '../../kit/lazy';
import type { Tab } from '../tab';

export default {
  id: 'devices',
  title: 'Devices',
  order: 70,
  isAvailable: (selection) => selection?.run.checkpoints.some(({ writers }) => writers) ?? false,
  View: lazy(() => import('./DevicesView')),
} satisfies Tab;
