import { easeCubicInOut, interpolateZoom, timer, type Timer } from 'd3';
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'react';
import type { Pair } from '../../../../measure/tiles/sheet';
import { backend } from '../../../state/session';
import { prefersReducedMotion } from '../../../kit/palette';
import { frameOf, moved, type Camera, type Frame, type Setting } from './frame';
import { useOwned, ZOOM } from '../settings';

/** The link learns of a movement once it has rested this long. */
const SETTLE_MS = 200;
/** On few cores, reading during a gesture takes its frames away. */
const WORKERS_REST_MS = 90;
const FLIGHT_MS = 600;

export interface Steering {
  /** Null until the plot has a size. */
  readonly frame: Frame | null;
  /** Zooms about a pixel, the middle unless given, and then pans. */
  readonly move: (factor: number, about?: Pair, by?: Pair) => void;
  /** Null fits the sheet. */
  readonly flyTo: (camera: Camera | null) => void;
}

/** `subject` names what is looked at: a movement under way ends when it changes. */
export function useCamera(setting: Setting | null, subject: string): Steering {
  const [saved, save] = useOwned(ZOOM);
  const [live, setLive] = useState<Camera | null>(null);
  const frame = useMemo(() => {
    const linked: Camera | null = saved && { centre: [saved[0]!, saved[1]!], zoom: saved[2]! };
    return setting && frameOf(setting, live ?? linked);
  }, [setting, live, saved]);

  // Several events may come between two renders.
  const latest = useRef(frame);
  useLayoutEffect(() => {
    latest.current = frame;
  }, [frame]);
  const pending = useRef<Timer>(undefined);
  useEffect(
    () => () => {
      pending.current?.stop();
      setLive(null);
    },
    [subject],
  );

  function settle({ centre, zoom, isFit }: Frame): void {
    pending.current?.stop();
    save(
      isFit ? null : [...centre.map((at) => Number(at.toFixed(2))), Number(zoom.toPrecision(5))],
    );
    setLive(null);
  }

  function move(factor: number, about?: Pair, by?: Pair): void {
    const from = latest.current;
    if (!from) return;
    const to = moved(from, factor, about ?? [from.room[0] / 2, from.room[1] / 2], by);
    latest.current = to;
    backend.pool.rest(WORKERS_REST_MS);
    setLive(to);
    pending.current?.stop();
    pending.current = timer(() => settle(to), SETTLE_MS);
  }

  function flyTo(camera: Camera | null): void {
    const from = latest.current;
    if (!from) return;
    const to = frameOf(from, camera);
    if (prefersReducedMotion()) return settle(to);
    const span = Math.min(...from.room);
    const path = interpolateZoom(
      [...from.centre, span / from.zoom],
      [...to.centre, span / to.zoom],
    );
    const duration = Math.min(FLIGHT_MS, Math.abs(path.duration));
    pending.current?.stop();
    pending.current = timer((elapsed) => {
      if (!(elapsed < duration)) return settle(to);
      const [row, column, width] = path(easeCubicInOut(elapsed / duration));
      setLive({ centre: [row, column], zoom: span / width });
    });
  }

  return { frame, move, flyTo };
}
