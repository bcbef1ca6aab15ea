// A vector as a line: the mean of each bin, in a band from its least to its greatest value.
import { area, extent, line, range, scaleLinear, scaleLog, scaleSymlog } from 'd3';
import { FINITE } from '../../../../measure/tiles/tile';
import { formatValue } from '../../../../model/wording';
import { drawLabel } from './draw-axes';
import { drawSpot, spotColour } from './draw-spots';
import { partInView, snap, type Scene } from './draw-tiles';
import { kindsIn, type SpotKind } from './spots';

const DOTS_FROM_PIXELS = 7;
const INSET_PIXELS = 10;
const MARK_SPACING_PIXELS = 16;

/** `bounds` holds the axis still; without them it follows what is in view. */
export function drawLine(
  context: CanvasRenderingContext2D,
  scene: Scene,
  bounds?: readonly [number, number],
): SpotKind[] {
  const { frame, picture, palette, colouring } = scene;
  const isLog = colouring.scale === 'log';
  const [height, width] = frame.room;
  const points = picture.tiles
    .filter(({ bin }) => picture.quality === 'sampled' || bin[1] === picture.tiles[0]!.bin[1])
    .flatMap((tile) => {
      const { corner, step, first, last } = partInView(tile, frame);
      const from = Math.max(0, first[1] - 1);
      return Array.from(tile.flags.subarray(from, Math.max(0, last[1] + 1)), (flags, offset) => {
        const at = from + offset;
        const x = Math.min(
          corner[1] + (at + 0.5) * step[1],
          frame.origin[1] + (frame.size[1] - 0.5) * frame.scale[1],
        );
        const [min, mean, max] = [tile.min[at]!, tile.mean[at]!, tile.max[at]!];
        // As in the colours, a log scale is of magnitudes.
        return isLog
          ? {
              x,
              flags,
              min: Math.max(0, min, -max),
              mean: Math.abs(mean),
              max: Math.max(max, -min),
            }
          : { x, flags, min, mean, max };
      });
    })
    .sort((a, b) => a.x - b.x);
  type Point = (typeof points)[number];
  const isFinite = ({ flags }: Point): boolean => (flags & FINITE) > 0;
  const values = points.filter(isFinite).flatMap(({ min, max }) => [min, max]);
  const [low = Number(isLog), high = 1] = bounds ?? extent(values.filter((it) => !isLog || it > 0));
  const scale = {
    linear: scaleLinear(),
    log: scaleLog(),
    symlog: scaleSymlog().constant(colouring.unit),
  }[colouring.scale];
  const y = scale
    .domain([low, high])
    .range([height - INSET_PIXELS, INSET_PIXELS])
    .clamp(true);

  // Even steps up the plot, each at the roundest value near it.
  const count = Math.ceil(height / 60);
  const uneven = range(count + 1).map((at) =>
    Number(y.invert(INSET_PIXELS + (at / count) * (height - 2 * INSET_PIXELS)).toPrecision(2)),
  );
  const ticks =
    colouring.scale === 'linear'
      ? y.ticks(height / 60)
      : new Set(uneven.filter((it) => it >= low && it <= high));
  for (const tick of ticks) {
    context.fillStyle = tick === 0 ? palette.lineStrong : palette.line;
    context.fillRect(0, snap(y(tick) - 0.5), width, 1);
    drawLabel(context, scene, 0, y(tick), formatValue(tick));
  }
  context.save();
  context.beginPath();
  context.rect(0, 0, width, height);
  context.clip();
  Object.assign(context, {
    fillStyle: palette.accent,
    strokeStyle: palette.accent,
    lineWidth: 1.25,
    lineJoin: 'round',
  });
  context.beginPath();
  area<Point>(
    ({ x }) => x,
    ({ min }) => y(min),
    ({ max }) => y(max),
  )
    .defined(isFinite)
    .context(context)(points);
  context.globalAlpha = 0.35;
  context.fill();
  context.stroke();
  context.globalAlpha = 1;
  context.beginPath();
  line<Point>(
    ({ x }) => x,
    ({ mean }) => y(mean),
  )
    .defined(isFinite)
    .context(context)(points);
  context.stroke();
  for (const { x, mean } of frame.scale[1] >= DOTS_FROM_PIXELS ? points.filter(isFinite) : []) {
    context.beginPath();
    context.arc(x, y(mean), 2.5, 0, 2 * Math.PI);
    context.fill();
  }
  const lastMarks = new Map<SpotKind, number>();
  for (const { x, flags } of points) {
    for (const kind of kindsIn(flags)) {
      context.fillStyle = spotColour(kind, palette);
      context.fillRect(snap(x - 0.75), 2 * INSET_PIXELS, 1.5, height);
      if (x - (lastMarks.get(kind) ?? -Infinity) < MARK_SPACING_PIXELS) continue;
      lastMarks.set(kind, x);
      drawSpot(context, kind, [INSET_PIXELS, x], palette);
    }
  }
  context.restore();
  return [...lastMarks.keys()];
}
