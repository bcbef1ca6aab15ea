import { binsOf, FINITE, type Tile } from '../../../../measure/tiles/tile';
import { partInView, snap, type Scene } from './draw-tiles';
import type { Painter } from './paint';
import { kindOf } from './spots';

const FONT_PIXELS = 11;
/** Of the monospaced font, as a share of its size. */
const LETTER_WIDTH = 0.6;
const MIN_CELL_HEIGHT = 14;
const MIN_LETTERS = 5;
const GRID_FROM_PIXELS = 12;

const WORDS = { nan: 'NaN', posInf: '+Inf', negInf: '−Inf' };

/** As many digits as fit; nothing where not even one does. */
export function fitNumber(value: number, letters: number): string {
  if (Number.isSafeInteger(value) && String(value).length <= letters) return String(value);
  for (let digits = letters > 9 ? 4 : 3; digits > 0; digits--) {
    const rounded = Number(value.toPrecision(digits));
    const plain = Math.abs(value) < 10 ** digits ? String(rounded) : '';
    const short = digits < 3 ? plain.replace(/^(-?)0\./, '$1.') : '';
    const forms = [plain, short, rounded.toExponential().replace('e+', 'e')];
    const form = forms.find((text) => text !== '' && text.length <= letters);
    if (form) return form;
  }
  return '';
}

/** By the luma of a pixel of `ImageData`. */
function inkOn(pixel: number): string {
  const [red, green, blue] = new Uint8Array(Uint32Array.of(pixel).buffer);
  return 0.299 * red! + 0.587 * green! + 0.114 * blue! > 128 ? '#0b0d11' : '#ffffff';
}

function drawGrid(context: CanvasRenderingContext2D, tile: Tile, { frame, palette }: Scene): void {
  const { corner, step, first, last } = partInView(tile, frame);
  const [top, left] = [corner[0] + first[0] * step[0], corner[1] + first[1] * step[1]];
  context.globalAlpha = Math.min(0.7, (Math.min(...step) - GRID_FROM_PIXELS) / 24);
  context.fillStyle = palette.stage;
  for (let row = first[0]; row < last[0]; row++)
    context.fillRect(left, snap(corner[0] + row * step[0]), (last[1] - first[1]) * step[1], 1);
  for (let column = first[1]; column < last[1]; column++)
    context.fillRect(snap(corner[1] + column * step[1]), top, 1, (last[0] - first[0]) * step[0]);
  context.globalAlpha = 1;
}

/** Parts cells that are large enough with lines, and writes their values in. */
export function drawNumbers(
  context: CanvasRenderingContext2D,
  scene: Scene,
  painter: Painter,
): void {
  const { frame, picture, palette } = scene;
  if (Math.min(...frame.scale) <= GRID_FROM_PIXELS) return;
  const letters = Math.floor((frame.scale[1] - 7) / (FONT_PIXELS * LETTER_WIDTH));
  context.font = `${FONT_PIXELS}px ${palette.mono}`;
  context.textAlign = 'center';
  context.textBaseline = 'middle';
  // A stored overview's values are rounded, and tiles without peaks are those or samples.
  for (const tile of picture.layers.filter(({ bin, peaks }) => peaks && bin[0] * bin[1] === 1)) {
    drawGrid(context, tile, scene);
    if (frame.scale[0] < MIN_CELL_HEIGHT || letters < 3) continue;
    const { corner, step, first, last } = partInView(tile, frame);
    const columns = binsOf(tile)[1];
    for (let row = first[0]; row < last[0]; row++) {
      for (let column = first[1]; column < last[1]; column++) {
        const at = row * columns + column;
        const flags = tile.flags[at]!;
        if (flags === 0 || (flags === FINITE && letters < MIN_LETTERS)) continue;
        const text = flags === FINITE ? fitNumber(tile.min[at]!, letters) : WORDS[kindOf(flags)];
        context.fillStyle = inkOn(painter.pixelAt(tile, at));
        context.fillText(
          text,
          corner[1] + (column + 0.5) * step[1],
          corner[0] + (row + 0.5) * step[0] + 1,
        );
      }
    }
  }
}
