import { useEffect } from 'react';
import { mark } from '../../../state/marks';
import type { Pictures } from './use-pictures';

export function useDrawnMark(key: string, isDrawn: boolean): void {
  useEffect(() => {
    if (isDrawn) mark('heatmap-drawn');
  }, [key, isDrawn]);
}

/** Marks the first picture of each tensor, and each time that all in view has become exact. */
export function useMarks(key: string, { pictures, isStale }: Pictures): void {
  const isDrawn = !isStale && pictures.every(({ quality }) => quality !== 'none');
  const isExact = !isStale && pictures.every(({ quality }) => quality === 'exact');
  useDrawnMark(key, isDrawn);
  useEffect(() => {
    let next = 0;
    function markOncePainted(): void {
      if (document.querySelector('canvas[data-painting]'))
        next = requestAnimationFrame(markOncePainted);
      else mark('heatmap-exact');
    }
    if (isExact) markOncePainted();
    return () => cancelAnimationFrame(next);
  }, [key, isExact]);
}
