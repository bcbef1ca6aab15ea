import { create } from 'zustand';
import type { Look } from './brush';

/** What the canvas shows, for the legend and the inspector, which stand elsewhere on the page. */
export const useShown = create<{ look?: Look }>(() => ({}));
