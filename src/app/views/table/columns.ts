import { cumsum } from 'd3';
import {
  obstacleOf,
  statisticsOf,
  type Measurements,
  type Statistics,
} from '../../../model/measurements';
import { shapeText } from '../../../model/shape-text';
import { byteSizeOf, countOf, shownName, type Tensor } from '../../../model/tensor';
import { formatBytes, formatCompact, formatValue, naturalOrder } from '../../../model/wording';
import { csvText } from '../../kit/csv';
import { sortedBy, type Sorting } from '../../kit/sorting';

interface TextColumn {
  readonly text: (tensor: Tensor) => string;
}

interface NumberColumn {
  readonly value: (tensor: Tensor, statistics: Statistics | undefined) => number | null | undefined;
  readonly format: (value: number) => string;
}

/** `id` heads the CSV's column and stands in links. `width` is the most that it asks for. */
export type Column = { readonly id: string; readonly title: string; readonly width: number } & (
  | TextColumn
  | NumberColumn
);

const count = (id: 'nan' | 'posInf' | 'negInf' | 'zeros', title: string): Column => ({
  id,
  title,
  width: id === 'zeros' ? 64 : 50,
  value: (_, statistics) => statistics?.[id],
  format: formatCompact,
});

const figure = (id: 'min' | 'max' | 'mean' | 'std' | 'l2', title: string = id): Column => ({
  id,
  title,
  width: 79,
  value: (_, statistics) => statistics?.[id],
  format: (value) => formatValue(value, 3),
});

export const COLUMNS: readonly Column[] = [
  { id: 'name', title: 'name', width: 230, text: shownName },
  { id: 'dtype', title: 'type', width: 58, text: ({ dtype }) => dtype },
  { id: 'shape', title: 'shape', width: 92, text: (tensor) => shapeText(tensor) },
  count('nan', 'NaN'),
  count('posInf', '+Inf'),
  count('negInf', '−Inf'),
  figure('min'),
  figure('max'),
  figure('mean'),
  figure('std'),
  figure('l2', 'L2'),
  count('zeros', 'zeros'),

  {
    id: 'values',
    title: 'values',
    width: 72,
    value: ({ shape }) => countOf(shape),
    format: formatCompact,
  },
  { id: 'bytes', title: 'size', width: 84, value: byteSizeOf, format: formatBytes },
];

/** In a longer table, measuring every cell would hold up the scan's redraws. */
const MEASURED_ROWS = 1000;
const LETTER_PIXELS = 7.3;
const PADDING = 12;
/** The first and last columns have this much more padding. */
const EDGE = 6;

/** What each column needs for its title and its longest cell. */
export function widthsOf(tensors: readonly Tensor[], measurements: Measurements): number[] {
  return COLUMNS.map((column, place) => {
    if (tensors.length > MEASURED_ROWS) return column.width;
    const lengths = tensors.map((tensor) => {
      if ('text' in column) return column.text(tensor).length;
      const value = column.value(tensor, statisticsOf(measurements, tensor));
      return typeof value === 'number' ? column.format(value).length : 1;
    });
    // A title leaves a letter's room towards the arrow that shows the order.
    const letters = Math.max(column.title.length + 1, ...lengths);
    const edge = place === 0 || place === COLUMNS.length - 1 ? EDGE : 0;
    return Math.min(column.width, Math.ceil(letters * LETTER_PIXELS) + PADDING + edge);
  });
}

/** Where not all fit, the names widen until the edge falls between two columns, and cuts no number. */
export function endingAt(room: number, widths: readonly number[]): readonly number[] {
  const ends = cumsum(widths);
  const last = ends.findLast((end) => end <= room);
  return last === undefined || last === ends.at(-1)
    ? widths
    : widths.with(0, widths[0]! + room - last);
}

export function sortTensors(
  tensors: readonly Tensor[],
  sorting: Sorting | null,
  measurements: Measurements,
): readonly Tensor[] {
  const column = COLUMNS.find(({ id }) => id === sorting?.column);
  if (!sorting || !column) return tensors;
  if ('value' in column) {
    return sortedBy(
      tensors,
      (tensor) => column.value(tensor, statisticsOf(measurements, tensor)),
      sorting.descending,
    );
  }
  const sign = sorting.descending ? -1 : 1;
  const keyed = tensors.map((tensor) => ({ tensor, key: column.text(tensor) }));
  return keyed.sort((a, b) => sign * naturalOrder(a.key, b.key)).map(({ tensor }) => tensor);
}

/** Names are those of the report, and figures have all their digits. */
export function tableCsv(tensors: readonly Tensor[], measurements: Measurements): string {
  const rest = COLUMNS.slice(1);
  const rows = tensors.map((tensor) => {
    const statistics = statisticsOf(measurements, tensor);
    const cells = rest.map((column) =>
      'text' in column
        ? column.text(tensor).replaceAll('×', 'x')
        : column.value(tensor, statistics),
    );
    return [
      tensor.name,
      ...cells,
      statistics ? '' : (obstacleOf(measurements, tensor) ?? 'not measured'),
    ];
  });
  return csvText([['name', ...rest.map(({ id }) => id), 'note'], ...rows]);
}
