// A tensor of any rank lies on a flat sheet of cells. Two axes span a panel; each other axis is
// fixed at a slice or spread over a grid of panels. A vector is a grid of panels of one cell.
import { clamp } from '../../model/clamp';
import { countOf, unravel, type Shape } from '../../model/tensor';

export type Pair = readonly [row: number, column: number];

/** An index into a `Pair`. */
export type Direction = 0 | 1;

export const pairOf = (make: (direction: Direction) => number): Pair => [make(0), make(1)];

export const otherOf = (direction: Direction): Direction => (direction === 0 ? 1 : 0);

/** A rectangle of cells; `end` is exclusive. */
export interface Area {
  readonly start: Pair;
  readonly end: Pair;
}

export const spanOf = ({ start, end }: Area): Pair => pairOf((d) => end[d] - start[d]);

export const overlaps = (a: Area, b: Area): boolean =>
  a.start[0] < b.end[0] && b.start[0] < a.end[0] && a.start[1] < b.end[1] && b.start[1] < a.end[1];

/** In `slice`, an axis that is shown whole. */
export const ALL = -1;

const NO_AXES: Pair = [-1, -1];

export interface Arrangement {
  /** The axes that run down and across a panel. */
  readonly axes?: Pair;
  /** An index or `ALL` for each axis. */
  readonly slice?: readonly number[];
  /** Panels in a row. */
  readonly across?: number;
}

export interface Sheet extends Required<Arrangement> {
  readonly key: string;
  readonly shape: Shape;
  /** The axes whose indices count the panels, in row-major order. */
  readonly spread: readonly number[];
  readonly panels: number;
  readonly panel: Pair;
  /** A panel and the gap after it. */
  readonly pitch: Pair;
  readonly size: Pair;
}

export const longAxesOf = (shape: Shape): number[] =>
  shape.flatMap((size, axis) => (size > 1 ? [axis] : []));

function defaultAxes(shape: Shape): Pair {
  const long = longAxesOf(shape);
  const [last, second, third] = long.toReversed();
  if (last === undefined || second === undefined) return NO_AXES;
  // A short last axis holds colour channels, or the taps of a 1-D convolution.
  const endsInChannels = shape[last]! <= 5 && shape[second]! > 16;
  return third !== undefined && endsInChannels ? [third, second] : [second, last];
}

/** Enough to fill a landscape screen, keeping the last spread axis in step with the columns. */
function defaultAcross(panels: number, pitch: Pair, lastSize: number): number {
  const ideal = Math.sqrt((1.5 * panels * pitch[0]) / pitch[1]);
  if (pitch[1] === 1) return panels <= 16 ? panels : 2 ** Math.round(Math.log2(ideal));
  if (lastSize < panels && lastSize < 3 * ideal)
    return lastSize * 2 ** (ideal < 3 * lastSize ? 0 : Math.round(Math.log2(ideal / lastSize)));
  return Math.ceil(panels / Math.max(1, Math.round(panels / ideal)));
}

/** What does not fit the shape is replaced by the default, which shows every value. */
export function sheetOf(shape: Shape, wanted: Arrangement = {}): Sheet {
  const long = longAxesOf(shape);
  const fits = wanted.axes?.every((axis) => long.includes(axis));
  const axes =
    wanted.axes && fits && new Set(wanted.axes).size === 2 ? wanted.axes : defaultAxes(shape);
  const slice = shape.map((size, axis) => {
    const index = wanted.slice?.[axis] ?? ALL;
    const canFix = long.length > 2 && !axes.includes(axis) && Number.isInteger(index);
    return canFix && index >= 0 ? Math.min(index, size - 1) : ALL;
  });
  const spread = long.filter((axis) => !axes.includes(axis) && slice[axis] === ALL);
  const sizes = spread.map((axis) => shape[axis]!);
  const panels = countOf(sizes);
  const panel = pairOf((d) => shape[axes[d]] ?? 1);
  const gap = axes[0] < 0 ? 0 : Math.ceil(Math.min(...panel) / 14);
  const pitch = pairOf((d) => panel[d] + gap);
  const asked = Math.floor(wanted.across ?? 0);
  const across = Math.min(
    panels,
    asked >= 1 ? asked : defaultAcross(panels, pitch, sizes.at(-1) ?? 1),
  );
  const size: Pair = [Math.ceil(panels / across) * pitch[0] - gap, across * pitch[1] - gap];
  const key = [shape, axes, slice, across].join('/');
  return { key, shape, axes, slice, across, spread, panels, panel, pitch, size };
}

export const wholeOf = ({ size }: Sheet): Area => ({ start: [0, 0], end: size });

export const isVector = ({ axes }: Sheet): boolean => axes[0] < 0;

export function panelOf({ spread, shape }: Sheet, index: readonly number[]): number {
  return spread.reduce((panel, axis) => panel * shape[axis]! + index[axis]!, 0);
}

export function cornerOf({ across, pitch }: Sheet, panel: number): Pair {
  return [Math.floor(panel / across) * pitch[0], (panel % across) * pitch[1]];
}

export function cellOf(sheet: Sheet, index: readonly number[]): Pair {
  const corner = cornerOf(sheet, panelOf(sheet, index));
  return pairOf((d) => corner[d] + (index[sheet.axes[d]] ?? 0));
}

/** The index of a panel's first value. */
export function firstIndexOf({ spread, shape, slice }: Sheet, panel: number): number[] {
  const digits = unravel(
    panel,
    spread.map((axis) => shape[axis]!),
  );
  return slice.map((fixed, axis) => digits[spread.indexOf(axis)] ?? Math.max(fixed, 0));
}

/** The index of the value in a cell, or of the one nearest to a gap. */
export function nearestIndex(sheet: Sheet, cell: Pair): number[] {
  const { size, pitch, panel, axes } = sheet;
  const inside = pairOf((d) => clamp(Math.floor(cell[d]), 0, size[d] - 1));
  const place = pairOf((d) => Math.floor(inside[d] / pitch[d]));
  const index = firstIndexOf(sheet, Math.min(sheet.panels - 1, place[0] * sheet.across + place[1]));
  if (!isVector(sheet))
    for (const d of [0, 1] as const) index[axes[d]] = Math.min(inside[d] % pitch[d], panel[d] - 1);
  return index;
}

/** Null in a gap and off the sheet. */
export function indexAt(sheet: Sheet, cell: Pair): number[] | null {
  const index = nearestIndex(sheet, cell);
  return cellOf(sheet, index).every((at, d) => at === Math.floor(cell[d]!)) ? index : null;
}

export const showsIndex = ({ slice }: Sheet, index: readonly number[]): boolean =>
  slice.every((fixed, axis) => fixed === ALL || fixed === index[axis]);
