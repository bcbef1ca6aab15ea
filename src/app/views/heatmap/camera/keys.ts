import type { Tab } from '../../tab';

export const HEATMAP_KEYS: Tab['keys'] = [
  ['+ −', 'Zoom in and out'],
  ['0', 'Fit the picture'],
  ['N', 'Go to the next NaN'],
  ['I', 'Go to the next Inf'],
  ['M', 'Go to the largest value'],
  ['Enter', 'In the picture: pick a value, then zoom to it'],
  ['Arrows', 'In the picture: move the picked value, or pan'],
  ['Shift+Arrows', 'In the picture: select a rectangle, as Shift and a drag do'],
  ['Esc', 'In the picture: let go of the selection'],
];
