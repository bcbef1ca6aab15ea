import { greatest } from 'd3';
import { pairOf, type Pair } from '../../../../measure/tiles/sheet';
import { binsOf, reduced, type Tile } from '../../../../measure/tiles/tile';
import type { Palette } from '../../../kit/palette';
import { INF_COLOURS } from '../colour/colours';
import { partInView, type Scene } from './draw-tiles';
import { pixelAt, type Frame } from '../camera/frame';
import type { Painted } from './paint';
import type { SpotKind } from './spots';
import { formatValue } from '../../../../model/wording';

/** Bins this large show by themselves. */
const UNMARKED_PIXELS = 7;
const NEIGHBOURHOOD_PIXELS = 14;
/** Yellow and cyan need a dark edge on any ground. */
const HALO = '#16191f';
const MARK_PIXELS = 10;
const MAX_NEIGHBOURS = 4;
const MAX_MARKS = { nan: 96, posInf: 48, negInf: 48, outlier: 8 };
/** An outlier has the colour of the range's end, so only a cell that holds its number needs no mark. */
const UNMARKED_OUTLIER_PIXELS = 40;
/** Beside cells this large, there is room to write an outlier's value. */
const NUMBERED_PIXELS = 7;

export const spotColour = (kind: SpotKind, palette: Palette): string =>
  ({
    nan: palette.nan,
    posInf: INF_COLOURS.positive,
    negInf: INF_COLOURS.negative,
    outlier: palette.text,
  })[kind];

/** Each kind has its own outline, as an SVG path about the origin. */
export const SPOT_SHAPES: Readonly<Record<SpotKind, string>> = {
  nan: 'M-6 0a6 6 0 1 0 12 0a6 6 0 1 0-12 0',
  posInf: 'M0-8L7 4.5H-7Z',
  negInf: 'M0 8L7-4.5H-7Z',
  outlier: 'M-5-5H5V5H-5Z',
};

export function drawSpot(
  context: CanvasRenderingContext2D,
  kind: SpotKind,
  [y, x]: Pair,
  palette: Palette,
): void {
  const outline = new Path2D(SPOT_SHAPES[kind]);
  context.save();
  context.translate(x, y);
  context.lineJoin = 'round';
  for (const [colour, width] of [
    [kind.endsWith('Inf') ? HALO : palette.stage, 4],
    [spotColour(kind, palette), 1.75],
  ] as const) {
    context.strokeStyle = colour;
    context.lineWidth = width;
    context.stroke(outline);
  }
  context.restore();
}

interface Spot {
  readonly pixel: Pair;
  readonly value: number;
  readonly size: number;
}

/** Those of a tile's bins that are in view, and too small to show by themselves. */
function placed(tile: Tile, bins: readonly number[], frame: Frame, kind: SpotKind): Spot[] {
  if (bins.length === 0) return [];
  const { corner, step } = partInView(tile, frame);
  if (Math.min(...step) >= (kind === 'outlier' ? UNMARKED_OUTLIER_PIXELS : UNMARKED_PIXELS))
    return [];
  const columns = binsOf(tile)[1];
  const limit = pixelAt(frame, tile.area.end);
  return bins
    .map((at) => {
      const place: Pair = [Math.floor(at / columns), at % columns];
      const pixel = pairOf((d) => Math.min(limit[d] - 0.5, corner[d] + (place[d] + 0.5) * step[d]));
      const value = reduced(tile, 'largest', at);
      return { pixel, value, size: Math.abs(value) };
    })
    .filter(({ pixel }) => pixel.every((at, d) => at >= 0 && at <= frame.room[d]!));
}

/** Tiles are thin, so a crowd may show only once they are put together. */
function withoutCrowds(spots: readonly Spot[]): Spot[] {
  const blockOf = ([y, x]: Pair, down = 0, across = 0): number =>
    (Math.floor(y / NEIGHBOURHOOD_PIXELS) + down) * 4096 +
    Math.floor(x / NEIGHBOURHOOD_PIXELS) +
    across;
  const crowds = new Map<number, number>();
  for (const { pixel } of spots) crowds.set(blockOf(pixel), (crowds.get(blockOf(pixel)) ?? 0) + 1);
  const around = [-1, 0, 1].flatMap((down) => [-1, 0, 1].map((across) => [down, across] as const));
  return spots.filter(
    ({ pixel }) =>
      around.reduce((sum, by) => sum + (crowds.get(blockOf(pixel, ...by)) ?? 0), 0) <=
      MAX_NEIGHBOURS,
  );
}

function spotsToMark(
  kind: SpotKind,
  { frame, picture }: Scene,
  painted: ReadonlyMap<Tile, Painted>,
): Spot[] {
  const tiles = [...painted];
  const lonely = withoutCrowds(
    tiles.flatMap(([tile, { spots }]) => placed(tile, spots.lonely[kind], frame, kind)),
  );
  if (kind !== 'outlier') return lonely.slice(0, MAX_MARKS[kind]);
  if (picture.quality !== 'exact' && picture.quality !== 'stored') return [];
  const peaks = tiles.flatMap(([tile, { spots }]) =>
    placed(tile, spots.peak < 0 ? [] : [spots.peak], frame, kind),
  );
  const peak = greatest(peaks, ({ size }) => size);
  return [
    ...lonely.sort((a, b) => b.size - a.size).slice(0, MAX_MARKS[kind]),
    ...(peak ? [peak] : []),
  ];
}

function drawValue(
  context: CanvasRenderingContext2D,
  { frame, palette }: Scene,
  [y, x]: Pair,
  value: number,
): void {
  const text = formatValue(value, 3);
  context.font = `600 11px ${palette.mono}`;
  const width = context.measureText(text).width + 6;
  const left = x + MARK_PIXELS + width > frame.room[1] ? x - MARK_PIXELS - width : x + MARK_PIXELS;
  context.fillStyle = palette.stage;
  context.fillRect(left, y - 8, width, 16);
  Object.assign(context, { fillStyle: palette.text, textAlign: 'left', textBaseline: 'middle' });
  context.fillText(text, left + 3, y + 0.5);
}

/** Outlines the pixels that would be easy to miss. Returns the kinds that it drew. */
export function drawSpots(
  context: CanvasRenderingContext2D,
  scene: Scene,
  painted: ReadonlyMap<Tile, Painted>,
): SpotKind[] {
  return (['outlier', 'negInf', 'posInf', 'nan'] as const).filter((kind) => {
    const drawn: Pair[] = [];
    for (const { pixel, value } of spotsToMark(kind, scene, painted)) {
      if (drawn.some(([y, x]) => Math.hypot(y - pixel[0], x - pixel[1]) < MARK_PIXELS)) continue;
      drawSpot(context, kind, pixel, scene.palette);
      if (kind === 'outlier' && Math.min(...scene.frame.scale) >= NUMBERED_PIXELS)
        drawValue(context, scene, pixel, value);
      drawn.push(pixel);
    }
    return drawn.length > 0;
  });
}
