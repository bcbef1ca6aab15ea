import { useState } from 'react';
import { boxBetween } from '../../../../measure/tiles/boxes';
import { ALL, cellOf, pairOf, showsIndex, type Sheet } from '../../../../measure/tiles/sheet';
import { clamp } from '../../../../model/clamp';
import type { Box } from '../../../../model/tensor';
import { pixelAt, READING_ZOOM } from '../camera/frame';
import { ANCHOR, CURSOR, SLICE, useOwned, writeOwned } from '../settings';
import type { Steering } from '../camera/use-camera';

export type Index = readonly number[];

/** The value that is picked, and the rectangle that reaches from an anchor to it. */
export interface Cursor {
  readonly index: Index | null;
  readonly anchor: Index | null;
  readonly box: Box | null;
  readonly isDragging: boolean;
  /** Shows a rectangle that is still being dragged. */
  readonly drag: (index: Index, anchor: Index) => void;
  readonly set: (index: Index | null, anchor?: Index | null) => void;
  /** Picks a value, and pans if it is out of view. */
  readonly stepTo: (index: Index, anchor?: Index | null) => void;
  /** Picks a value, goes to its slice, and zooms in until its number shows. */
  readonly jumpTo: (index: Index) => void;
}

export function useCursor(sheet: Sheet, { frame, flyTo, move }: Steering): Cursor {
  const [dragged, setDragged] = useState<[Index, Index] | null>(null);
  const { shape, slice } = sheet;
  // A picked place stays where it is on the sheet while a slider moves through the slices.
  const onSheet = (index: Index | null): Index | null =>
    index?.length === shape.length && index.every((at, axis) => at >= 0 && at < shape[axis]!)
      ? index.map((at, axis) => (slice[axis] === ALL ? at : slice[axis]!))
      : null;
  const saved = [useOwned(CURSOR)[0], useOwned(ANCHOR)[0]] as const;
  const [index, anchor] = dragged ?? [onSheet(saved[0]), onSheet(saved[1])];

  function set(to: Index | null, from: Index | null = null): void {
    setDragged(null);
    writeOwned(CURSOR, to);
    writeOwned(ANCHOR, from?.join() === to?.join() ? null : from);
  }
  const middleOf = (to: Index) => pairOf((d) => cellOf(sheet, to)[d] + 0.5);

  return {
    index,
    anchor,
    box: index && anchor && boxBetween(sheet, anchor, index),
    isDragging: dragged !== null,
    drag: (to, from) => setDragged([to, from]),
    set,
    stepTo(to, from) {
      set(to, from);
      if (!frame || frame.isFit) return;
      const pixel = pixelAt(frame, middleOf(to));
      const inset = pairOf((d) => Math.min(frame.room[d] / 2, frame.scale[d] + 8));
      move(
        1,
        undefined,
        pairOf((d) => clamp(pixel[d], inset[d], frame.room[d] - inset[d]) - pixel[d]),
      );
    },
    jumpTo(to) {
      if (!showsIndex(sheet, to))
        writeOwned(
          SLICE,
          slice.map((fixed, axis) => (fixed === ALL ? ALL : to[axis]!)),
        );
      set(to);
      flyTo({ centre: middleOf(to), zoom: Math.max(frame?.zoom ?? 0, READING_ZOOM) });
    },
  };
}
