import { useLayoutEffect, useRef, useState, type CSSProperties, type ReactNode } from 'react';
import { areasOf } from '../../../measure/tiles/boxes';
import { cellOf, pairOf, spanOf, type Area, type Pair } from '../../../measure/tiles/sheet';
import { beginFrame, type Size } from '../../kit/canvas';
import { usePalette } from '../../kit/palette';
import type { Colouring } from './colour/colours';
import { drawPicture } from './draw/draw';
import { drawAxes } from './draw/draw-axes';
import { drawLine } from './draw/draw-line';
import { drawProfiles } from './draw/draw-profiles';
import { pixelAt, pixelsOf, type Frame } from './camera/frame';
import type { Sign } from './colour/Legend';
import type { Margins } from './draw/margins';
import { Easel } from './draw/paint';
import styles from './Pane.module.css';
import type { Picture } from './loading/tile-loader';
import type { Index } from './cursor/use-cursor';
import { useGestures, type Handles } from './camera/use-gestures';
import type { Meanings } from '../../../model/axes';

/** A cell's outline is never smaller than this, so that it can be seen. */
const MIN_OUTLINE_PIXELS = 9;

interface PaneProps {
  readonly id: number;
  readonly label: string;
  readonly size: Size;
  readonly margins: Margins;
  readonly meanings: Meanings;
  readonly frame: Frame;
  readonly picture: Picture;
  readonly colouring: Colouring;
  /** The colours' range was chosen, so a line's axis keeps to it. */
  readonly isLocked: boolean;
  readonly hovered: Index | null;
  readonly handles: Handles;
  readonly onDrawn: (id: number, signs: readonly Sign[]) => void;
}

const placed = (area: Area): CSSProperties => ({
  top: area.start[0],
  left: area.start[1],
  height: spanOf(area)[0],
  width: spanOf(area)[1],
});

/** One picture with its axes and profiles, and the surface that takes the pointer and the keys. */
export function Pane({
  id,
  label,
  size,
  margins,
  meanings,
  frame,
  picture,
  colouring,
  isLocked,
  hovered,
  handles,
  onDrawn,
}: PaneProps): ReactNode {
  const { sheet, cursor, selects } = handles;
  const palette = usePalette();
  const canvas = useRef<HTMLCanvasElement>(null);
  const plot = useRef<HTMLDivElement>(null);
  const [easel] = useState(() => new Easel());
  const lastDrawn = useRef<Picture['tiles']>(null);
  const events = useGestures(plot, handles);

  useLayoutEffect(() => {
    let next = 0;
    function draw(): void {
      const context = beginFrame(canvas.current, size);
      canvas.current?.removeAttribute('data-painting');
      if (!context || picture.quality === 'none') return;
      const scene = { sheet, frame, picture, colouring, palette, meanings };
      context.translate(margins.corner[1], margins.corner[0]);

      const beside = margins.profile > 0 ? drawProfiles(context, scene, margins.profile) : [];
      const signs = frame.fills
        ? drawLine(context, scene, isLocked ? [colouring.low, colouring.high] : undefined)
        : drawPicture(context, scene, easel);
      drawAxes(context, scene);
      onDrawn(id, [...signs, ...beside]);
      const isBehind = !frame.fills && easel.isBehind;
      if (isBehind) drawNextFrame();
    }
    function drawNextFrame(): void {
      canvas.current?.toggleAttribute('data-painting', true);
      next = requestAnimationFrame(draw);
    }
    // New tiles have just been surveyed for their colours, so painting them gets a task of its own.
    const areTilesNew = lastDrawn.current !== null && lastDrawn.current !== picture.tiles;
    lastDrawn.current = picture.quality === 'none' ? null : picture.tiles;
    if (areTilesNew) drawNextFrame();
    else draw();
    return () => cancelAnimationFrame(next);
  }, [
    id,
    size,
    margins,
    meanings,
    sheet,
    frame,
    picture,
    colouring,
    isLocked,
    palette,
    easel,
    onDrawn,
  ]);

  function outlineOf(index: Index): CSSProperties {
    const middle = pixelAt(
      frame,
      pairOf((d) => cellOf(sheet, index)[d] + 0.5),
    );
    const edge = (side: number): Pair =>
      pairOf((d) => middle[d] + (side * Math.max(MIN_OUTLINE_PIXELS, frame.scale[d])) / 2);
    return placed({ start: edge(-1), end: edge(1) });
  }

  return (
    <>
      <canvas ref={canvas} className={styles.canvas} aria-hidden />
      <div
        ref={plot}
        className={styles.plot}
        style={placed({
          start: margins.corner,
          end: pairOf((d) => margins.corner[d] + margins.room[d]),
        })}
        role="application"
        aria-label={`${label}. Enter picks a value, the arrow keys move, with Shift they select, and plus and minus zoom.`}
        tabIndex={0}
        data-quality={picture.quality}
        data-drag={selects ? 'select' : frame.isFit ? 'scroll' : 'pan'}
        {...events}
      >
        {cursor.box &&
          areasOf(sheet, cursor.box).map((area, at) => (
            <div key={at} className={styles.region} style={placed(pixelsOf(frame, area))} />
          ))}
        {hovered && Math.min(...frame.scale) >= 4 && (
          <div className={styles.hovered} style={outlineOf(hovered)} />
        )}
        {cursor.index && !cursor.box && (
          <div className={styles.cursor} style={outlineOf(cursor.index)} />
        )}
      </div>
    </>
  );
}
