import { lazy } from '../../kit/lazy';
import type { Tab } from '../tab';

export default {
  id: 'graph',
  title: 'Graph',
  order: 20,
  isAvailable: (selection) => {
    const { graph, tensors = [] } = selection?.checkpoint ?? {};
    return (
      graph !== undefined ||
      (tensors.length > 1 && tensors.some(({ role, shapeless }) => role === 'weight' && !shapeless))
    );
  },
  View: lazy(() => import('./GraphView')),
  Inspector: lazy(() => import('./GraphInspector')),
  keys: [
    ['↑ ↓', 'Walk along an edge'],
    ['← →', 'After a step: take another edge instead'],
    ['PageUp PageDown', 'The previous or next box'],
    ['Enter', 'Unfold the group'],
    ['Backspace', 'Fold the group around'],
    ['Shift+arrows', 'Pan'],
    ['+ −', 'Zoom'],
    ['0', 'Fit'],
  ],
} satisfies Tab;
