import { lazy } from '../../kit/lazy';
import { HEATMAP_KEYS } from '../heatmap/camera/keys';
import type { Tab } from '../tab';

export default {
  id: 'tensor',
  title: 'Tensor',
  order: 30,
  isAvailable: (selection) =>
    selection?.run.checkpoints.some(({ tensors }) => tensors.length > 0) ?? false,
  View: lazy(() => import('./TensorView')),
  keys: HEATMAP_KEYS,
} satisfies Tab;
