import { lazy } from '../../kit/lazy';
import { checkpointsOf } from '../../../model/checkpoint';
import { HEATMAP_KEYS } from '../heatmap/camera/keys';
import type { Tab } from '../tab';

export default {
  id: 'compare',
  title: 'Compare',
  order: 50,
  isAvailable: (selection, catalog) =>
    selection !== undefined &&
    checkpointsOf(catalog).filter(({ tensors }) => tensors.length > 0).length > 1,
  View: lazy(() => import('./CompareView')),
  Inspector: lazy(() => import('../changes/ChangeInspector')),
  keys: HEATMAP_KEYS,
} satisfies Tab;
