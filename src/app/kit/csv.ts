import { csvFormatRows } from 'd3';

export type Cell = string | number | bigint | null | undefined;

/** A spreadsheet would run text that begins like a formula, so an apostrophe goes before it. */
function cellText(cell: Cell): string {
  if (typeof cell !== 'string') return String(cell ?? '');
  return /^\s*[=+\-@]|^[\t\r]/.test(cell) ? `'${cell}` : cell;
}

export const csvText = (rows: readonly (readonly Cell[])[]): string =>
  `${csvFormatRows(rows.map((row) => row.map(cellText)))}\n`;
