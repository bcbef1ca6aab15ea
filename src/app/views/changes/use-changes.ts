import { sum } from 'd3';
import { useEffect, useMemo } from 'react';
import type { Change } from '../../../compare/change';
import { chainsIn, changesIn, type Grid, type Interval } from '../../../compare/grid';
import { costOf } from '../../../measure/tiles/cost';
import { UNASKED_FETCH_BYTES } from '../../../engine/snapshot';
import type { Comparison } from '../../state/comparison';
import { backend, useSnapshot } from '../../state/session';

/** Every tensor's change in the selected interval. */
export function useChanges({ grid, interval, tolerance }: Comparison): readonly Change[] {
  const measurements = useSnapshot((snapshot) => snapshot.measurements);
  return useMemo(
    () => (interval ? changesIn(grid, interval, measurements, tolerance) : []),
    [grid, interval, measurements, tolerance],
  );
}

const measuredSoFar = () => backend.snapshot.measurements;

/** The first figures show which differences may be reorderings, and those take a further read. */
async function measureInterval(grid: Grid, interval: Interval, signal: AbortSignal): Promise<void> {
  const first = chainsIn(grid.tracks, interval, measuredSoFar());
  await backend.measure(first, signal);
  const all = signal.aborted ? [] : chainsIn(grid.tracks, interval, measuredSoFar());
  if (all.length > first.length) await backend.measure(all, signal);
}

/**
 * Measures what the scan leaves out: other pairs than neighbours, and resized tensors. All but the
 * selected tensor wait for the scan, so that nothing large is fetched before the user asks.
 */
export function useMeasuredInterval({ grid, interval, track }: Comparison): void {
  const isScanned = useSnapshot((snapshot) => snapshot.complete);
  const isScanning = useSnapshot(({ activity }) => activity !== null);
  useEffect(() => {
    if (!interval) return undefined;
    const controller = new AbortController();
    // The scan comes to neighbours by itself, and would rest while they are read here.
    const isComing = isScanning && grid.isScanned;
    const own = chainsIn(track && !isComing ? [track] : [], interval, measuredSoFar()).filter(
      (chain) =>
        isScanned || sum(chain, (tensor) => costOf(tensor).remoteBytes) <= UNASKED_FETCH_BYTES,
    );
    const isLeftOut = isScanned && (!grid.isScanned || grid.intervals.length === 1);
    async function measure(at: Interval, { signal }: AbortController): Promise<void> {
      await backend.measure(own, signal);
      if (isLeftOut && !signal.aborted) await measureInterval(grid, at, signal);
    }
    void measure(interval, controller);
    return () => controller.abort();
  }, [grid, interval, track, isScanned, isScanning]);
}

/** Measures the other intervals against a baseline or another run, one after another. */
export function useMeasuredGrid({ grid }: Comparison): void {
  const isScanned = useSnapshot((snapshot) => snapshot.complete);
  useEffect(() => {
    if (!isScanned || grid.isScanned || grid.intervals.length === 1) return undefined;
    const controller = new AbortController();
    async function measureAll({ signal }: AbortController): Promise<void> {
      for (const each of grid.intervals) {
        await measureInterval(grid, each, signal);
        // Intervals that are known already would otherwise pass in one long task.
        await new Promise((resolve) => setTimeout(resolve));
        if (signal.aborted) return;
      }
    }
    void measureAll(controller);
    return () => controller.abort();
  }, [grid, isScanned]);
}
