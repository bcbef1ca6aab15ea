// Heads, experts and tokens: lines between them, and their names on the axes.
import { cornerOf, firstIndexOf, type Direction } from '../../../../measure/tiles/sheet';
import { nameAt, type Band, type Meaning } from '../../../../model/axes';
import { fitText } from '../../../kit/canvas';
import { pixelAt, pixelsOf, viewOf } from '../camera/frame';
import { snap, type Scene } from './draw-tiles';

export interface Label {
  readonly pixel: number;
  readonly text: string;
}

/** A token is cut to this many letters. */
export const TOKEN_LETTERS = 12;
const LINE_PIXELS = 11;
const LEAST_BAND_PIXELS = 6;

/** Only where one panel fills the sheet does a place on an axis stand for one index. */
export const meaningAlong = (
  { sheet, meanings }: Pick<Scene, 'sheet' | 'meanings'>,
  d: Direction,
): Meaning | undefined => (sheet.panels === 1 ? meanings?.[sheet.axes[d]] : undefined);

const short = (text: string): string =>
  text.length > TOKEN_LETTERS ? `${text.slice(0, TOKEN_LETTERS - 1)}…` : text;

/** The names of the tokens or bands in view, as many as have room. */
export function namesAlong(scene: Scene, d: Direction, letterPixels: number): Label[] {
  const meaning = meaningAlong(scene, d);
  if (!meaning?.bands && !meaning?.tokens) return [];
  const { origin, scale } = scene.frame;
  const { start, end } = viewOf(scene.frame);
  const size = meaning.bands?.[0]!.size ?? 1;
  const letters = meaning.bands?.at(-1)!.name.length ?? TOKEN_LETTERS;
  const stride = Math.ceil(
    (d === 0 ? LINE_PIXELS : (letters + 1) * letterPixels) / (size * scale[d]),
  );
  // One token says nothing of its neighbours.
  if (meaning.tokens && stride > 1) return [];
  const labels: Label[] = [];
  for (
    let band = Math.ceil(Math.floor(start[d] / size) / stride) * stride;
    band * size < end[d];
    band += stride
  ) {
    const [from, to] = [Math.max(start[d], band * size), Math.min(end[d], (band + 1) * size)];
    if (to - from < Math.min(size, end[d] - start[d]) / 3) continue;
    const text = short(nameAt(meaning, from) ?? String(from));
    labels.push({ pixel: origin[d] + ((from + to) / 2) * scale[d], text });
  }
  return labels;
}

function drawBorders(
  context: CanvasRenderingContext2D,
  { frame }: Scene,
  d: Direction,
  bands: readonly Band[],
  width: number,
): void {
  const { start, end } = pixelsOf(frame);
  for (const band of bands.slice(1)) {
    const at = frame.origin[d] + band.start * frame.scale[d];
    if (at <= start[d] || at >= end[d]) continue;
    const edge = snap(at - width / 2);
    if (d === 0) context.fillRect(start[1] - 4, edge, end[1] - start[1] + 4, width);
    else context.fillRect(edge, start[0] - 4, width, end[0] - start[0] + 4);
  }
}

/** Each expert of a stack is a panel, and has its name in its corner. */
function drawPanelNames(context: CanvasRenderingContext2D, scene: Scene): void {
  const { sheet, frame, palette, meanings } = scene;
  const axis = sheet.spread[0] ?? sheet.slice.findIndex((fixed) => fixed >= 0);
  const meaning = meanings?.[axis];
  const room = sheet.panel[1] * frame.scale[1];
  if (!meaning?.bands || sheet.spread.length > 1 || sheet.axes[0] < 0 || room < 24) return;
  context.font = `10px ${palette.mono}`;
  context.textAlign = 'left';
  context.textBaseline = 'top';
  for (let panel = 0; panel < sheet.panels; panel++) {
    const [top, left] = pixelAt(frame, cornerOf(sheet, panel));
    const [y, x] = [Math.max(0, top), Math.max(0, left)];
    const isInView =
      y < Math.min(frame.room[0], top + sheet.panel[0] * frame.scale[0]) - 14 &&
      x < Math.min(frame.room[1], left + room) - 24;
    if (!isInView) continue;
    const name = nameAt(meaning, firstIndexOf(sheet, panel)[axis]!)!;
    const text = fitText(context, name, Math.min(frame.room[1], left + room) - x - 6, 'start');
    context.fillStyle = palette.stage;
    context.fillRect(x, y, context.measureText(text).width + 6, 13);
    context.fillStyle = palette.text;
    context.fillText(text, x + 2, y + 1);
  }
}

export function drawMeanings(context: CanvasRenderingContext2D, scene: Scene): void {
  for (const d of [0, 1] as const) {
    const { bands = [], parts = [] } = meaningAlong(scene, d) ?? {};
    context.fillStyle = scene.palette.text;
    context.globalAlpha = 0.45;
    const size = bands[0]?.size ?? 1;
    if (size > 1 && size * scene.frame.scale[d] >= LEAST_BAND_PIXELS)
      drawBorders(context, scene, d, bands, 1);
    context.globalAlpha = 1;
    drawBorders(context, scene, d, parts, 2);
  }
  drawPanelNames(context, scene);
}
