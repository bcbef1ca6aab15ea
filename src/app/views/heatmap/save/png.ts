import { beginFrame, encodePng, fitText } from '../../../kit/canvas';
import { readPalette } from '../../../kit/palette';
import { legendOf } from '../colour/ColourBar';
import type { Colouring } from '../colour/colours';
import { drawSpot } from '../draw/draw-spots';
import { SIGN_NAMES, type Sign } from '../colour/Legend';

const PADDING = 16;
const HEAD = 40;
const FOOT = 84;
const BAR_WIDTH = 240;
const BAR_HEIGHT = 8;

export interface Plate {
  readonly title: string;
  readonly note: string;
  readonly signs: readonly Sign[];
  readonly bars: readonly { readonly title?: string; readonly colouring: Colouring }[];
}

function drawBar(
  context: CanvasRenderingContext2D,
  colouring: Colouring,
  left: number,
  top: number,
  width: number,
): void {
  const { stops, ticks } = legendOf(colouring, readPalette());
  for (const { place, sign, text } of ticks)
    context.fillText(
      sign + text,
      left + place * (width - context.measureText(sign + text).width),
      top + BAR_HEIGHT + 13,
    );
  const gradient = context.createLinearGradient(left, 0, left + width, 0);
  stops.forEach((colour, stop) => gradient.addColorStop(stop / (stops.length - 1), colour));
  context.save();
  context.fillStyle = gradient;
  context.fillRect(left, top, width, BAR_HEIGHT);
  context.restore();
}

/** The canvases and captions in `panes` as they stand, under a title and over their colour bars. */
export async function pngOf(
  panes: HTMLElement,
  { title, note, signs, bars }: Plate,
): Promise<Blob> {
  const palette = readPalette();
  const outer = panes.getBoundingClientRect();
  const canvas = document.createElement('canvas');
  const size = { width: outer.width + 2 * PADDING, height: HEAD + outer.height + FOOT };
  const context = beginFrame(canvas, size)!;
  context.fillStyle = palette.stage;
  context.fillRect(0, 0, size.width, size.height);
  Object.assign(context, { fillStyle: palette.text, font: `600 13px ${palette.sans}` });
  context.fillText(fitText(context, title, outer.width, 'start'), PADDING, PADDING + 10);
  context.font = `12px ${palette.sans}`;
  for (const part of panes.querySelectorAll('canvas, figcaption')) {
    const { left, top, width, height } = part.getBoundingClientRect();
    const [x, y] = [PADDING + left - outer.left, HEAD + top - outer.top];
    if (part instanceof HTMLCanvasElement) context.drawImage(part, x, y, width, height);
    else {
      const indent = parseFloat(getComputedStyle(part).paddingLeft);
      context.fillText(fitText(context, part.textContent, width - indent), x + indent, y + 14);
    }
  }

  const top = HEAD + outer.height + 20;
  const width = Math.min(BAR_WIDTH, outer.width / bars.length - PADDING);
  Object.assign(context, { fillStyle: palette.muted, font: `11px ${palette.mono}` });
  for (const [at, bar] of bars.entries()) {
    const left = PADDING + at * (outer.width - width);
    context.fillText(bar.title ?? '', left, top - 5);
    drawBar(context, bar.colouring, left, top, width);
  }
  context.font = `12px ${palette.sans}`;
  let left = PADDING;
  for (const sign of signs.filter((sign) => sign !== 'dead' && sign !== 'peaks')) {
    drawSpot(context, sign, [top + 42, left + 7], palette);
    context.fillText(SIGN_NAMES[sign], left + 18, top + 46);
    left += 32 + context.measureText(SIGN_NAMES[sign]).width;
  }
  context.fillText(note, left, top + 46);
  return encodePng(canvas);
}
