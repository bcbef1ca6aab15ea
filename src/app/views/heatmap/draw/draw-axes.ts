import { ticks } from 'd3';
import {
  cornerOf,
  firstIndexOf,
  isVector,
  type Direction,
  type Sheet,
} from '../../../../measure/tiles/sheet';
import { countOf } from '../../../../model/tensor';
import { snap, type Scene } from './draw-tiles';
import { pixelAt, pixelsOf, viewOf } from '../camera/frame';
import { drawMeanings, meaningAlong, namesAlong, TOKEN_LETTERS } from './draw-meanings';

const AXIS_FONT_PIXELS = 10;
export const LETTER_PIXELS = 6;
const TICK_PIXELS = 3;
const CAPTION_PIXELS = 11;

interface Tick {
  /** In cells. */
  readonly at: number;
  readonly text: string;
}

/** Round numbers among the integers from `from` up to `to`. */
const roundIntegers = (from: number, to: number, count: number): number[] =>
  to - from <= 1
    ? [from]
    : ticks(from, to - 1, Math.max(1, Math.min(count, to - 1 - from))).filter(Number.isInteger);

/** What a row or a column of panels is called. */
function panelLabel({ spread, shape, across, panels }: Sheet, d: Direction, place: number): string {
  const lastSize = shape[spread.at(-1)!]!;
  const blocks = panels / lastSize;
  // Rows count the outer axis where they hold whole runs of the inner one.
  if (spread.length > 1 && across % lastSize === 0) {
    if (d === 0) return String(Math.min(blocks, (place * across) / lastSize));
    return String(place % lastSize);
  }
  if (d === 0) return String(place * across);
  return across < panels ? `+${place}` : String(place);
}

function ticksOf({ sheet, frame }: Scene, d: Direction, count: number): Tick[] {
  const { start, end } = viewOf(frame);
  const { pitch, panel, panels, size } = sheet;
  const [first, last] = [Math.floor(start[d] / pitch[d]), Math.floor((end[d] - 1) / pitch[d])];
  const places = Array.from({ length: Math.min(3, last - first + 1) }, (_, at) => first + at);
  if (
    !isVector(sheet) &&
    (size[d] === panel[d] || (panels > 1 && end[d] - start[d] < 1.5 * pitch[d]))
  ) {
    return places.flatMap((place) => {
      const corner = place * pitch[d];
      const [from, to] = [Math.max(0, start[d] - corner), Math.min(panel[d], end[d] - corner)];
      const share = Math.floor((count * (to - from)) / (end[d] - start[d]));
      return share > 0
        ? roundIntegers(from, to, share).map((index) => ({
            at: corner + index + 0.5,
            text: String(index),
          }))
        : [];
    });
  }
  if (panels === 1 || (d === 0 && size[0] === 1)) return [];
  const lastSize = sheet.shape[sheet.spread.at(-1)!]!;
  const run =
    d === 1 &&
    sheet.across > lastSize &&
    sheet.across % lastSize === 0 &&
    last - first >= 2 * lastSize
      ? lastSize
      : 1;
  return roundIntegers(Math.ceil(first / run), Math.floor(last / run) + 1, count).map((place) => ({
    at: place * run * pitch[d] + panel[d] / 2,
    text: run > 1 ? `+${place}` : panelLabel(sheet, d, place),
  }));
}

/** The most letters in a label beside the rows. */
export function rowLabelLength(scene: Pick<Scene, 'sheet' | 'meanings'>): number {
  const { tokens, bands } = meaningAlong(scene, 0) ?? {};
  const digits = String(Math.max(scene.sheet.panel[0], scene.sheet.panels) - 1).length;
  return Math.max(digits, tokens ? TOKEN_LETTERS : (bands?.at(-1)!.name.length ?? 0));
}

export function drawLabel(
  context: CanvasRenderingContext2D,
  { frame, palette }: Scene,
  d: Direction,
  pixel: number,
  text: string,
): void {
  const [top, left] = pixelsOf(frame).start;
  context.font = `${AXIS_FONT_PIXELS}px ${palette.mono}`;
  context.textAlign = d === 0 ? 'right' : 'center';
  context.textBaseline = d === 0 ? 'middle' : 'alphabetic';
  context.fillStyle = palette.lineStrong;
  if (d === 0) context.fillRect(snap(left) - TICK_PIXELS - 1, snap(pixel - 0.5), TICK_PIXELS, 1);
  else context.fillRect(snap(pixel - 0.5), snap(top) - TICK_PIXELS - 1, 1, TICK_PIXELS);
  context.fillStyle = palette.muted;
  if (d === 0) context.fillText(text, left - TICK_PIXELS - 4, pixel + 0.5);
  else context.fillText(text, pixel, top - TICK_PIXELS - 4);
}

/** Writes each panel's index in the gap above it. */
function drawCaptions(context: CanvasRenderingContext2D, { sheet, frame, palette }: Scene): void {
  const { start, end } = viewOf(frame);
  const { pitch, across, axes } = sheet;
  Object.assign(context, {
    font: `${AXIS_FONT_PIXELS}px ${palette.mono}`,
    fillStyle: palette.muted,
    textAlign: 'left',
    textBaseline: 'alphabetic',
  });
  for (let row = Math.ceil(start[0] / pitch[0]); row * pitch[0] < end[0]; row++) {
    for (let column = Math.floor(start[1] / pitch[1]); column * pitch[1] < end[1]; column++) {
      const panel = row * across + column;
      if (panel >= sheet.panels) return;
      const [y, x] = pixelAt(frame, cornerOf(sheet, panel));
      const text = `[${firstIndexOf(sheet, panel)
        .map((at, axis) => (axes.includes(axis) ? ':' : at))
        .join(', ')}]`;
      const room = Math.min(frame.room[1], x + sheet.panel[1] * frame.scale[1]) - Math.max(0, x);
      if (text.length * LETTER_PIXELS <= room) context.fillText(text, Math.max(0, x), y - 3);
    }
  }
}

function hasRoomForCaptions({
  sheet: { panels, panel, pitch, shape },
  frame: { scale, room },
}: Scene): boolean {
  const isPanelWide = panel[1] * scale[1] > 4 * shape.length * LETTER_PIXELS;
  return (
    panels > 1 &&
    isPanelWide &&
    (pitch[0] - panel[0]) * scale[0] >= CAPTION_PIXELS &&
    1.5 * pitch[1] * scale[1] <= room[1]
  );
}

/** Indices, above the picture and at its left. */
export function drawAxes(context: CanvasRenderingContext2D, scene: Scene): void {
  const { frame, sheet } = scene;
  if (countOf(sheet.shape) === 1) return;
  drawMeanings(context, scene);
  if (hasRoomForCaptions(scene)) return drawCaptions(context, scene);
  const { start, end } = pixelsOf(frame);
  const letters = String(Math.max(sheet.panel[1], sheet.across)).length + 1;
  for (const d of [0, 1] as const) {
    const spacing = d === 0 ? 44 : 44 + letters * LETTER_PIXELS;

    const names = namesAlong(scene, d, LETTER_PIXELS);
    for (const { pixel, text } of names)
      if (pixel >= 0 && pixel <= frame.room[d]) drawLabel(context, scene, d, pixel, text);
    if (names.length > 2) continue;
    for (const { at, text } of ticksOf(scene, d, Math.ceil((end[d] - start[d]) / spacing))) {
      const pixel = frame.origin[d] + at * frame.scale[d];
      const isFree = names.every((name) => Math.abs(name.pixel - pixel) > spacing / 2);
      if (isFree && pixel >= 0 && pixel <= frame.room[d]) drawLabel(context, scene, d, pixel, text);
    }
  }
}
