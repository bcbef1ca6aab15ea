import { lazy } from '../../kit/lazy';
import type { Tab } from '../tab';

export default {
  id: 'compile',
  title: 'Compile',
  order: 25,
  isAvailable: (selection) => selection?.checkpoint.compilation !== undefined,
  View: lazy(() => import('./CompileView')),
  Inspector: lazy(() => import('../graph/GraphInspector')),
} satisfies Tab;
