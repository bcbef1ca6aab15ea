import { pointer, select, zoom, zoomTransform, type D3ZoomEvent } from 'd3';
import {
  useEffect,
  useEffectEvent,
  useRef,
  type DOMAttributes,
  type KeyboardEvent,
  type PointerEvent,
  type RefObject,
} from 'react';
import {
  cellOf,
  indexAt,
  nearestIndex,
  pairOf,
  type Pair,
  type Sheet,
} from '../../../../measure/tiles/sheet';
import { cellAt } from './frame';
import type { Steering } from './use-camera';
import type { Cursor, Index } from '../cursor/use-cursor';

const CLICK_PIXELS = 4;

const ARROWS: Readonly<Record<string, Pair>> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

export interface Handles {
  readonly sheet: Sheet;
  readonly steering: Steering;
  readonly cursor: Cursor;
  /** Dragging selects, where it would otherwise pan. */
  readonly selects: boolean;
  readonly onHover: (pixel: Pair | null) => void;
  readonly onPick: (pixel: Pair) => void;
}

const pixelOf = (event: unknown, plot: Element): Pair => {
  const [x, y] = pointer(event, plot);
  return [y, x];
};

/** The next value in a direction, across any gap; at least a pixel away. */
function neighbour({ sheet, steering }: Handles, index: Index, by: Pair): Index {
  const cell = cellOf(sheet, index);
  const stride = pairOf((d) => Math.ceil(1 / (steering.frame?.scale[d] ?? 1)));
  const ahead = (gaps: number): Pair =>
    pairOf((d) => cell[d] + by[d] * (stride[d] + gaps * (sheet.pitch[d] - sheet.panel[d])));
  return indexAt(sheet, ahead(0)) ?? nearestIndex(sheet, ahead(1));
}

function onKey(event: KeyboardEvent, handles: Handles): void {
  const { cursor, steering, sheet } = handles;
  const by = ARROWS[event.key];
  if (event.ctrlKey || event.metaKey || event.altKey || !steering.frame) return;
  if (event.key === 'Escape' && cursor.index) cursor.set(null);
  else if (event.key === 'Enter' && cursor.index) cursor.jumpTo(cursor.index);
  else if (event.key === 'Enter') cursor.set(nearestIndex(sheet, steering.frame.centre));
  else if (by && cursor.index)
    cursor.stepTo(
      neighbour(handles, cursor.index, by),
      event.shiftKey ? (cursor.anchor ?? cursor.index) : null,
    );
  else if (by && !steering.frame.isFit)
    steering.move(
      1,
      undefined,
      pairOf((d) => (-by[d] * steering.frame!.room[d]) / 8),
    );
  else return;
  event.preventDefault();
}

/** Wheel, pinch and drag move the view; a click picks; a drag with nothing to pan, or with Shift, selects. */
export function useGestures(
  plot: RefObject<HTMLDivElement | null>,
  handles: Handles,
): DOMAttributes<HTMLDivElement> {
  const { sheet, steering, cursor, selects, onHover, onPick } = handles;
  const press = useRef<{ pixel: Pair; anchor: Index | null; hasMoved: boolean }>(null);

  const mayPan = useEffectEvent((event: Event) => {
    if (event.type === 'wheel' || event.type === 'dblclick') return true;
    // One finger scrolls the page past a picture that fits.
    if ('touches' in event)
      return (event as TouchEvent).touches.length > 1 || !(selects || steering.frame?.isFit);
    return (event as MouseEvent).button === 0 && !press.current?.anchor;
  });
  const move = useEffectEvent(steering.move);
  useEffect(() => {
    const element = plot.current!;
    let before = zoomTransform(element);
    let focus: Pair = [0, 0];
    // d3 reads the gestures. Only their steps are used, as the two directions zoom differently.
    const gestures = zoom<HTMLDivElement, unknown>()
      .filter((event: Event) => mayPan(event))
      .duration(0)
      .on('zoom', ({ transform: now, sourceEvent }: D3ZoomEvent<HTMLDivElement, unknown>) => {
        const event = sourceEvent as (MouseEvent & Partial<TouchEvent>) | null;
        if (event) focus = pixelOf(event.touches?.[0] ?? event, element);
        const [x, y] = now.apply(before.invert([focus[1], focus[0]]));
        move(now.k / before.k, focus, [y - focus[0], x - focus[1]]);
        before = now;
      });
    select(element).call(gestures);
    return () => void select(element).on('.zoom', null);
  }, [plot]);

  const indexUnder = (pixel: Pair): Index => nearestIndex(sheet, cellAt(steering.frame!, pixel));
  const placeOf = (event: PointerEvent): Pair => pixelOf(event.nativeEvent, event.currentTarget);
  function release(): void {
    press.current = null;
    if (cursor.isDragging) cursor.set(cursor.index, cursor.anchor);
  }
  return {
    onKeyDown: (event) => onKey(event, handles),
    onPointerDown(event) {
      if (event.button !== 0 || !steering.frame || !event.isPrimary) return release();
      const pixel = placeOf(event);
      const isSelecting =
        selects || event.shiftKey || (steering.frame.isFit && event.pointerType !== 'touch');
      press.current = { pixel, anchor: isSelecting ? indexUnder(pixel) : null, hasMoved: false };
      if (isSelecting) event.currentTarget.setPointerCapture(event.pointerId);
    },
    onPointerMove(event) {
      const pixel = placeOf(event);
      const pressed = press.current;
      onHover(event.buttons === 0 ? pixel : null);
      if (!pressed || event.buttons === 0) return;
      pressed.hasMoved ||=
        Math.hypot(pixel[0] - pressed.pixel[0], pixel[1] - pressed.pixel[1]) > CLICK_PIXELS;
      if (pressed.hasMoved && pressed.anchor) cursor.drag(indexUnder(pixel), pressed.anchor);
    },
    onPointerUp(event) {
      if (press.current?.hasMoved === false) onPick(placeOf(event));
      release();
    },
    onPointerCancel: release,
    onPointerLeave: () => onHover(null),
  };
}
