import { create } from 'zustand';

/** What the inspector's other values are searched for. `visits` counts the times that search led here. */
export const useDetailQuery = create(() => ({ typed: '', visits: 0 }));

export const showSetting = (path: string): void =>
  useDetailQuery.setState(({ visits }) => ({ typed: path, visits: visits + 1 }));
