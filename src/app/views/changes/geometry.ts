import { cumsum } from 'd3';
import type { Size } from '../../kit/canvas';
import type { Row } from './rows';

export const AXIS_HEIGHT = 24;
/** An unfolded module has no cells, so it does not grow with them. */
const HEADING_HEIGHT = 24;
const MARGIN = 16;
export const INDENT = 12;
const CHARACTER_WIDTH = 6.9;
const MAX_CELL_WIDTH = 150;

export interface Geometry {
  /** Of a row with cells. */
  readonly rowHeight: number;
  /** Where each row begins, and where the last ends. */
  readonly tops: Float64Array;
  /** Where the cells begin. */
  readonly left: number;
  readonly cellWidth: number;
  /** The columns in view, the end left out. */
  readonly columns: readonly [first: number, end: number];
}

export const indentOf = ({ depth }: Row): number => MARGIN + Math.min(depth, 6) * INDENT;

export function geometryOf(
  { width, height }: Size,
  rows: readonly Row[],
  columns: Geometry['columns'],
): Geometry {
  const widest = rows.reduce(
    (most, row) =>
      Math.max(
        most,
        indentOf(row) + (row.label.length + (row.isOpen === undefined ? 2 : 8)) * CHARACTER_WIDTH,
      ),
    0,
  );
  const left = Math.round(Math.min(Math.max(widest + 8, 120), width * 0.42));
  const count = Math.max(1, columns[1] - columns[0]);
  const cellWidth = Math.min(
    (width - left - MARGIN) / count,
    count === 1 ? Infinity : MAX_CELL_WIDTH,
  );
  const tallest = count === 1 ? 36 : Math.max(30, Math.min(60, cellWidth));
  const headings = rows.filter(({ isOpen }) => isOpen).length;
  const room = height - AXIS_HEIGHT - 2;
  const even = room / rows.length;
  const share =
    even > HEADING_HEIGHT ? (room - headings * HEADING_HEIGHT) / (rows.length - headings) : even;
  const rowHeight = Math.floor(Math.max(18, Math.min(tallest, share)));
  const heights = rows.map(({ isOpen }) =>
    isOpen ? Math.min(HEADING_HEIGHT, rowHeight) : rowHeight,
  );
  return { rowHeight, tops: cumsum([0, ...heights]), left, cellWidth, columns };
}

export const columnLeft = ({ left, cellWidth, columns }: Geometry, column: number): number =>
  Math.round(left + (column - columns[0]) * cellWidth);
