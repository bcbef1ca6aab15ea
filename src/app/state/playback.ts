import { create } from 'zustand';

/** Heatmaps hold their colours while the timeline plays. */
export const usePlayback = create<{ playing: boolean }>(() => ({ playing: false }));
