import { least, line } from 'd3';
import type { Palette } from '../../kit/palette';
import type { Curve } from './curves';
import { endsOf, type Scale } from './scales';
import type { Point } from './trace';

/** Room at each side for the figures of the loss and of the movement. */
export const GUTTER = 54;

export interface Plot {
  readonly context: CanvasRenderingContext2D;
  readonly palette: Palette;
  readonly x: Scale;
}

interface Stroke {
  readonly colour: string;
  readonly isDashed?: boolean;
  /** Marks each point, where they are few. */
  readonly hasDots?: boolean;
}

const MOST_DOTS = 60;
/** In pixels: how far the pointer reaches to each side for a spike. */
const REACH = 4;

/** What a log scale has no place for lies on its floor. */
export function heightOf(y: Scale, value: number): number {
  const height = y(value);
  return Number.isFinite(height) ? height : y.range()[0]!;
}

export function paintLine(
  { context, x }: Plot,
  points: readonly Point[],
  y: Scale,
  { colour, isDashed, hasDots }: Stroke,
): void {
  const isDrawn = (point: Point | undefined): boolean => Number.isFinite(point?.[1]);
  context.strokeStyle = context.fillStyle = colour;
  // A line of one pixel is drawn many times faster, and a dense one reads better so.
  context.lineWidth = points.length > 600 ? 1 / devicePixelRatio : 1.4;
  context.lineJoin = 'round';
  context.setLineDash(isDashed ? [4, 2] : []);
  context.beginPath();
  line<Point>(
    ([place]) => x(place),
    ([, value]) => heightOf(y, value),
  )
    .defined(isDrawn)
    .context(context)(points);
  context.stroke();
  context.setLineDash([]);
  for (const [at, point] of points.entries()) {
    const isLone = !isDrawn(points[at - 1]) && !isDrawn(points[at + 1]);
    if (!isDrawn(point) || !(isLone || (hasDots && points.length < MOST_DOTS))) continue;
    context.beginPath();
    context.arc(x(point[0]), heightOf(y, point[1]), 2.2, 0, 2 * Math.PI);
    context.fill();
  }
}

/** The logged values stay in sight behind a smoothed line. One that is not finite is a tick at `top`. */
export function paintCurve(
  plot: Plot,
  { points, smooth }: Curve,
  y: Scale | undefined,
  top: number,
  stroke: Stroke,
): void {
  const { context, palette, x } = plot;
  if (y) {
    context.globalAlpha = smooth ? 0.3 : 1;
    paintLine(plot, points, y, stroke);
    context.globalAlpha = 1;
    if (smooth) paintLine(plot, smooth.points, y, { colour: stroke.colour });
  }
  for (const [place, value] of points) {
    if (Number.isFinite(value)) continue;
    context.fillStyle = Number.isNaN(value) ? palette.nan : palette.warning;
    context.fillRect(x(place) - 1, top - 3, 2, 6);
  }
}

export function paintEnds(
  { context, palette }: Plot,
  scale: Scale | undefined,
  x: number,
  align: CanvasTextAlign,
  colour: string,
): void {
  if (!scale) return;
  context.font = `10.5px ${palette.sans}`;
  context.fillStyle = colour;
  context.textAlign = align;
  context.textBaseline = 'middle';
  for (const [end, text] of endsOf(scale)) context.fillText(text, x, scale(end), GUTTER - 10);
  const [bottom, top] = scale.range() as [number, number];
  if (!('base' in scale) || bottom - top < 28) return;
  context.font = `italic 9.5px ${palette.sans}`;
  context.fillText('log', x, (bottom + top) / 2);
}

/** The step of the point that the pointer is on, which for a spike is its tip. */
export function stepUnder(
  { points }: Curve,
  x: Scale,
  y: Scale | undefined,
  [left, top]: readonly [number, number],
): number | undefined {
  const across = ([place]: Point): number => Math.abs(x(place) - left);
  const down = ([, value]: Point): number =>
    Math.abs((y && Number.isFinite(value) ? heightOf(y, value) : 0) - top);
  const near = points.filter((point) => across(point) <= REACH);
  return (least(near, (point) => across(point) + down(point)) ?? least(points, across))?.[0];
}
