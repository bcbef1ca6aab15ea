// A history with a list for each metric, as `json.dump(history.history)` and pandas write it.
import { countsProgress } from './columns';
import type { Log } from './log';
import { Rows, type Field } from './rows';

/** Settings hold lists of numbers too, so the file's name must promise a history. */
const HISTORY_NAME = /hist|log|metric|loss|curve|result|stats|progress/i;
const LOSS_COLUMN = /"[^"]*(loss|nll|cost)[^"]*"\s*:\s*(\[|\{\s*"(0|train\w*)"\s*:)/i;
const DEEPEST_COLUMN = 3;

export const beginsJsonColumns = (head: string, name: string): boolean =>
  HISTORY_NAME.test(name) &&
  !/config|args|settings/i.test(name) &&
  /^\uFEFF?\s*\{/.test(head) &&
  LOSS_COLUMN.test(head);

type Column = [key: string, cells: unknown[]];

function columnsIn(value: unknown, path: readonly string[]): Column[] {
  if (typeof value !== 'object' || value === null) return [];
  const entries = Object.entries(value);
  if (entries.every(([key], at) => key === String(at)))
    return entries.length > 0 ? [[path.join('/'), entries.map(([, cell]) => cell)]] : [];
  return path.length < DEEPEST_COLUMN
    ? entries.flatMap(([key, held]) => columnsIn(held, key === 'history' ? path : [...path, key]))
    : [];
}

/** Undefined where no column is a loss. */
export function logOfColumns(
  document: unknown,
  fieldOf: (cell: unknown) => Field,
): Log | undefined {
  const columns = columnsIn(document, []);
  const isCurve = ([, cells]: Column): boolean =>
    cells.length > 1 && cells.some((cell) => typeof fieldOf(cell) === 'number');
  const curves = columns.filter(isCurve);
  if (!curves.some(([key]) => /loss|nll|cost/i.test(key))) return undefined;
  // A loss of each batch may stand beside one of each epoch, and only those of one length make rows.
  const logs = [...new Set(curves.map(([, cells]) => cells.length))].map((length) => {
    const alike = curves.filter(([, cells]) => cells.length === length);
    const keys = alike.map(([key]) => key);
    const isUnnumbered = !countsProgress(keys);
    const rows = new Rows();
    for (let row = 0; row < length; row++) {
      const fields = alike.map(([, cells]) => fieldOf(cells[row]));
      if (isUnnumbered) rows.add([...keys, 'epoch'], [...fields, row + 1]);
      else rows.add(keys, fields);
    }
    const log = rows.finish();
    return { ...log, curves: log.curves.map((curve) => ({ ...curve, isUnnumbered })) };
  });
  return {
    source: 'log',
    curves: logs.flatMap((log) => log.curves),
    damage: logs.find((log) => log.damage)?.damage,
  };
}
