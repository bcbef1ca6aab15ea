import { pairOf, type Sheet } from '../../../../measure/tiles/sheet';
import { binsOf, type Tile } from '../../../../measure/tiles/tile';
import type { Palette } from '../../../kit/palette';
import { type Colouring } from '../colour/colours';
import { pixelAt, pixelsOf, type Frame } from '../camera/frame';
import type { Painted } from './paint';
import type { Picture } from '../loading/tile-loader';
import type { Meanings } from '../../../../model/axes';

/** All that one picture is drawn from. The context's origin is the plot's corner. */
export interface Scene {
  readonly sheet: Sheet;
  readonly frame: Frame;
  readonly picture: Picture;
  readonly colouring: Colouring;
  readonly palette: Palette;
  readonly meanings?: Meanings;
}

type Context = CanvasRenderingContext2D;

/** To the screen's own pixels, so that no seam shows between tiles. */
export const snap = (pixels: number): number =>
  Math.round(pixels * devicePixelRatio) / devicePixelRatio;

export function clipToSheet(context: Context, frame: Frame): void {
  const { start, end } = pixelsOf(frame);
  context.beginPath();
  context.rect(
    snap(start[1]),
    snap(start[0]),
    snap(end[1]) - snap(start[1]),
    snap(end[0]) - snap(start[0]),
  );
  context.clip();
}

/** The part of a tile that is in view, as bins and as pixels. */
export function partInView(tile: Tile, frame: Frame) {
  const corner = pixelAt(frame, tile.area.start);
  const step = pairOf((d) => tile.bin[d] * frame.scale[d]);
  const first = pairOf((d) => Math.max(0, Math.floor(-corner[d] / step[d])));
  const last = pairOf((d) =>
    Math.min(binsOf(tile)[d], Math.ceil((frame.room[d] - corner[d]) / step[d])),
  );
  return { corner, step, first, last };
}

export function drawTiles(
  context: Context,
  frame: Frame,
  painted: ReadonlyMap<Tile, Painted>,
): void {
  context.imageSmoothingEnabled = false;
  for (const [tile, { canvas }] of painted) {
    const { corner, step, first, last } = partInView(tile, frame);
    const limit = pixelAt(frame, tile.area.end);
    // The last bin may cover fewer cells than the others, and is drawn apart to keep it in sight.
    const whole = pairOf((d) =>
      Math.min(last[d], Math.floor((tile.area.end[d] - tile.area.start[d]) / tile.bin[d])),
    );
    const stretches = (d: 0 | 1) => {
      const edge = (bin: number): number => Math.min(limit[d], corner[d] + bin * step[d]);
      const end = snap(edge(last[d]));
      const cut = whole[d] < last[d] ? Math.min(snap(edge(whole[d])), end - 1) : end;
      return [
        [first[d], whole[d] - first[d], snap(edge(first[d])), cut],
        [whole[d], last[d] - whole[d], cut, end],
      ].filter(([, bins]) => bins! > 0) as [
        from: number,
        bins: number,
        start: number,
        end: number,
      ][];
    };
    for (const [row, rows, top, bottom] of stretches(0)) {
      for (const [column, columns, left, right] of stretches(1)) {
        context.clearRect(left, top, right - left, bottom - top);
        context.drawImage(
          canvas,
          column,
          row,
          columns,
          rows,
          left,
          top,
          right - left,
          bottom - top,
        );
      }
    }
  }
}
