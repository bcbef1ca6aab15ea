// Between rectangles of a sheet and boxes of its tensor.
import { countOf, type Box, type Shape } from '../../model/tensor';
import { boxesOfRange } from '../../values/boxes';
import { cellOf, cornerOf, pairOf, panelOf, type Area, type Direction, type Sheet } from './sheet';

type Range = readonly [from: number, to: number];

/** Panels this small are read in whole rows, since one long read is cheaper than many short ones. */
const SMALL_PANEL_CELLS = 64;

const boxesIn = (shape: Shape, [from, to]: Range): Box[] => [...boxesOfRange(shape, from, to)];

function boxesOfPanels(sheet: Sheet, panels: Range, inner: readonly [Range, Range]): Box[] {
  const { spread, shape, slice, axes } = sheet;
  const sizes = spread.map((axis) => shape[axis]!);
  return boxesIn(sizes, [panels[0], Math.min(panels[1], sheet.panels)]).map((box) => {
    const ranges = slice.map((fixed, axis): Range => {
      const at = spread.indexOf(axis);
      if (at >= 0) return [box.start[at]!, box.start[at]! + box.shape[at]!];
      return inner[axes.indexOf(axis)] ?? [Math.max(fixed, 0), Math.max(fixed, 0) + 1];
    });
    return { start: ranges.map(([from]) => from), shape: ranges.map(([from, to]) => to - from) };
  });
}

/** An area's extent in one direction, cut into runs of panels that it covers alike. */
function stretchesOf({ pitch, panel }: Sheet, { start, end }: Area, d: Direction) {
  const sizes = [Math.ceil(end[d] / pitch[d]), panel[d]];
  const withoutGaps = (at: number): number =>
    Math.floor(at / pitch[d]) * panel[d] + Math.min(at % pitch[d], panel[d]);
  return boxesIn(sizes, [withoutGaps(start[d]), withoutGaps(end[d])]).map((box) => {
    const along = (axis: number): Range => [box.start[axis]!, box.start[axis]! + box.shape[axis]!];
    return { panels: along(0), inner: along(1) };
  });
}

/** Boxes that do not overlap and hold every value in the area; unless `exact`, some beside it too. */
export function boxesOf(sheet: Sheet, area: Area, { exact = false } = {}): Box[] {
  const { pitch, panel, across } = sheet;
  if (!exact && countOf(panel) <= SMALL_PANEL_CELLS) {
    const first = pairOf((d) => Math.floor(area.start[d] / pitch[d]));
    const last = pairOf((d) => Math.floor((area.end[d] - 1) / pitch[d]));
    const panels: Range = [first[0] * across + first[1], last[0] * across + last[1] + 1];
    return boxesOfPanels(sheet, panels, [
      [0, panel[0]],
      [0, panel[1]],
    ]);
  }
  return stretchesOf(sheet, area, 0).flatMap((rows) =>
    stretchesOf(sheet, area, 1).flatMap((columns) => {
      const [top, bottom] = rows.panels;
      const [left, right] = columns.panels;
      const ranges: Range[] =
        right - left === across
          ? [[top * across, bottom * across]]
          : Array.from({ length: bottom - top }, (_, row) => [
              (top + row) * across + left,
              (top + row) * across + right,
            ]);
      return ranges.flatMap((range) => boxesOfPanels(sheet, range, [rows.inner, columns.inner]));
    }),
  );
}

/** The box that a drag between two values selects: part of a panel, or a run of whole panels. */
export function boxBetween(sheet: Sheet, a: readonly number[], b: readonly number[]): Box {
  const parting = sheet.spread.find((axis) => a[axis] !== b[axis]);
  const isWhole = (axis: number): boolean =>
    parting !== undefined &&
    (sheet.axes.includes(axis) || (sheet.spread.includes(axis) && axis > parting));
  return {
    start: a.map((at, axis) => (isWhole(axis) ? 0 : Math.min(at, b[axis]!))),
    shape: a.map((at, axis) => (isWhole(axis) ? sheet.shape[axis]! : Math.abs(at - b[axis]!) + 1)),
  };
}

/** Where a box from `boxBetween` lies on the sheet. */
export function areasOf(sheet: Sheet, { start, shape }: Box): Area[] {
  const last = start.map((at, axis) => at + shape[axis]! - 1);
  const panels: Range = [panelOf(sheet, start), panelOf(sheet, last) + 1];
  if (panels[1] - panels[0] === 1)
    return [{ start: cellOf(sheet, start), end: pairOf((d) => cellOf(sheet, last)[d] + 1) }];
  return boxesIn([sheet.panels, sheet.across], panels).map((rows) => {
    const corner = cornerOf(sheet, rows.start[0]! * sheet.across + rows.start[1]!);
    const end = pairOf((d) => corner[d] + (rows.shape[d]! - 1) * sheet.pitch[d] + sheet.panel[d]);
    return { start: corner, end };
  });
}
