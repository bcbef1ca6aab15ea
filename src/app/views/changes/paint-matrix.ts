import type { Interval } from '../../../compare/grid';
import { formatCount } from '../../../model/wording';
import { fitText } from '../../kit/canvas';
import type { Palette } from '../../kit/palette';
import { outranks, type Cell } from './cells';
import { AXIS_HEIGHT, columnLeft, INDENT, indentOf, type Geometry } from './geometry';
import { cellText, coloursOf, MARKS, stillText } from './looks';
import type { Metric } from './metrics';
import type { Row } from './rows';

/** The least widths at which a cell holds its mark, and its figure. */
const GLYPH_WIDTH = 12;
const FIGURE_WIDTH = 58;
/** Where there is one column it is drawn as bars, and this is left for their text. */
const BAR_TEXT_WIDTH = 110;

export interface Scene extends Geometry {
  readonly context: CanvasRenderingContext2D;
  readonly palette: Palette;
  readonly domain: readonly [number, number];
  readonly metric: Metric;
  /** Bars run from zero to this. */
  readonly longest: number;
}

export function paintLabel(
  { context, palette, left }: Scene,
  row: Row,
  y: number,
  isSelected: boolean,
): void {
  const x = indentOf(row);
  context.textAlign = 'left';
  context.fillStyle = palette.muted;
  if (row.isOpen !== undefined) {
    const corners = row.isOpen
      ? [
          [0, -2.5],
          [7, -2.5],
          [3.5, 2.5],
        ]
      : [
          [1.5, -3.5],
          [6.5, 0],
          [1.5, 3.5],
        ];
    context.beginPath();
    for (const [right, down] of corners) context.lineTo(x + right!, y + down!);
    context.fill();
  }
  context.font = row.isSection
    ? `600 11px ${palette.sans}`
    : `${isSelected ? 700 : 400} 11.5px ${palette.mono}`;
  if (isSelected) context.fillStyle = palette.text;
  const label = row.isSection ? row.label.toUpperCase() : row.label;
  const count = row.isOpen === false ? ` (${formatCount(row.tracks.length)})` : '';
  const room = (row.isOpen ? left * 2 : left) - x - INDENT - 8;
  const whole = (label + count).slice(-200);
  // Of a name that must be cut, `.weight` tells least.
  const text =
    context.measureText(whole).width > room ? whole.replace(/(?<=.)\.weight$/, '') : whole;
  context.fillText(fitText(context, text, room, row.isSection ? 'end' : 'start'), x + INDENT, y);
}

function paintBar(
  { context, palette, domain, metric, longest, left, cellWidth, rowHeight }: Scene,
  cell: Cell,
  top: number,
): void {
  const { fill, ink } = coloursOf(cell, domain, palette);
  const height = rowHeight - 4;
  const reach = cell.mark === 'changed' && cell.value !== null ? cell.value / longest : undefined;
  const width =
    reach === undefined ? height : Math.max(2, Math.min(1, reach) * (cellWidth - BAR_TEXT_WIDTH));
  context.fillStyle = fill;
  context.beginPath();
  context.roundRect(left + 2, top + 2, width, height, 3);
  context.fill();
  // A gap near its end shows that a bar is cut short.
  if (reach !== undefined && reach > 1) context.clearRect(left + width - 10, top + 2, 3, height);
  context.fillStyle = ink;
  context.textAlign = 'center';
  context.fillText(MARKS[cell.mark].glyph, left + 2 + height / 2, top + rowHeight / 2);
  context.fillStyle = cell.mark === 'same' || cell.mark === 'close' ? palette.muted : palette.text;
  context.textAlign = 'left';
  context.fillText(
    fitText(context, cellText(cell, metric), cellWidth - width - 14),
    left + width + 10,
    top + rowHeight / 2,
  );
  if (!cell.stillExperts) return;
  const after = width + 20 + context.measureText(cellText(cell, metric)).width;
  context.fillStyle = palette.warning;
  context.fillText(
    `◤ ${cellWidth - after > 130 ? stillText(cell) : formatCount(cell.stillExperts)}`,
    left + after,
    top + rowHeight / 2,
  );
}

interface Span {
  cell: Cell;
  readonly x: number;
  end: number;
}

/** Of cells that share a pixel the worst shows. Narrow ones of one mark join, to have room for it. */
function spansOf(scene: Scene, cells: readonly (Cell | null | undefined)[]): Span[] {
  const spans: Span[] = [];
  for (let column = scene.columns[0]; column < scene.columns[1]; column++) {
    const cell = cells[column];
    if (!cell) continue;
    const x = columnLeft(scene, column);
    const end = Math.max(x + 1, columnLeft(scene, column + 1));
    const last = spans.at(-1);
    const joins =
      last &&
      scene.cellWidth < GLYPH_WIDTH &&
      cell.mark !== 'changed' &&
      last.cell.mark === cell.mark &&
      last.end >= x;
    if (last && (joins || last.x === x)) {
      if (outranks(cell, last.cell)) last.cell = cell;
      last.end = end;
    } else spans.push({ cell, x, end });
  }
  return spans;
}

function paintCorner({ context, palette }: Scene, x: number, y: number, width: number): void {
  context.beginPath();
  context.moveTo(x, y);
  context.lineTo(x + width, y);
  context.lineTo(x, y + 9);
  context.closePath();
  context.fillStyle = palette.warning;
  context.strokeStyle = palette.stage;
  context.lineWidth = 2;
  context.stroke();
  context.fill();
}

export function paintCells(
  scene: Scene,
  cells: readonly (Cell | null | undefined)[],
  top: number,
): void {
  const { context, palette, domain, metric, cellWidth, rowHeight, columns } = scene;
  context.font = `11.5px ${palette.mono}`;
  const only = columns[1] - columns[0] === 1 && cells[columns[0]];
  if (only) return paintBar(scene, only, top);
  const gap = cellWidth >= GLYPH_WIDTH ? 1 : 0;
  context.textAlign = 'center';
  for (const { cell, x, end } of spansOf(scene, cells)) {
    const { fill, ink } = coloursOf(cell, domain, palette);
    // Too narrow for its cross, a NaN needs the full colour to be seen.
    context.fillStyle = cell.mark === 'nan' && end - x < GLYPH_WIDTH ? palette.nan : fill;
    if (gap === 0) context.fillRect(x, top + 1, end - x, rowHeight - 2);
    else {
      context.beginPath();
      context.roundRect(x + gap, top + 1, end - x - 2 * gap, rowHeight - 2, 3);
      context.fill();
    }
    if (cell.stillExperts) paintCorner(scene, x + gap, top + 1, Math.min(9, end - x));
    const hasFigure = cell.mark === 'changed' && cell.value !== null && cellWidth >= FIGURE_WIDTH;
    const text = hasFigure ? cellText(cell, metric) : MARKS[cell.mark].glyph;
    if (!text || end - x < GLYPH_WIDTH - 1) continue;
    context.fillStyle = ink;
    context.font = `${hasFigure || Math.min(rowHeight, end - x) < 20 ? 11.5 : 15}px ${palette.mono}`;
    context.fillText(text, (x + end) / 2, top + rowHeight / 2 + 0.5, end - x - 4);
  }
}

export function paintRing(scene: Scene, column: number, top: number, colour: string): void {
  const { context, palette, cellWidth, rowHeight, columns } = scene;
  if (column < columns[0] || column >= columns[1]) return;
  const isBar = columns[1] - columns[0] === 1;
  context.beginPath();
  context.roundRect(
    columnLeft(scene, column),
    top,
    Math.max(2, Math.round(cellWidth)),
    rowHeight,
    4,
  );
  for (const [style, width] of [
    [palette.stage, isBar ? 1 : 4],
    [colour, isBar ? 1 : 2],
  ] as const) {
    context.strokeStyle = style;
    context.lineWidth = width;
    context.stroke();
  }
}

/** The selected column's name goes first, and the others where they find room. */
export function paintAxis(
  scene: Scene,
  intervals: readonly Interval[],
  nameOf: (interval: Interval) => string,
  selected: number,
  { top, width }: { top: number; width: number },
): void {
  const {
    context,
    palette,
    cellWidth,
    columns: [first, end],
  } = scene;
  context.clearRect(0, top + 2, width, AXIS_HEIGHT * 2);
  context.textAlign = 'center';
  const taken: [number, number][] = [];
  const stride = Math.ceil(56 / cellWidth);
  const others = Array.from(
    { length: Math.ceil((end - first) / stride) },
    (_, at) => first + at * stride,
  );
  for (const column of selected >= first && selected < end ? [selected, ...others] : others) {
    context.font = `${column === selected ? 600 : 400} 11px ${palette.sans}`;
    context.fillStyle = column === selected ? palette.accent : palette.muted;
    const text = fitText(
      context,
      nameOf(intervals[column]!),
      Math.max(cellWidth - 8, 120),
      'start',
    );
    const half = context.measureText(text).width / 2 + 5;
    const x = Math.min(columnLeft(scene, column) + cellWidth / 2, width - half);
    if (taken.some(([from, to]) => x + half > from && x - half < to)) continue;
    taken.push([x - half, x + half]);
    context.fillText(text, x, top + AXIS_HEIGHT / 2 + 2);
  }
}
