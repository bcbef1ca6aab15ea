import { interpolateRgbBasis, lab, quantize } from 'd3';
import type { KeyboardEvent, ReactNode } from 'react';
import { clamp } from '../../../model/clamp';
import { formatValue } from '../../../model/wording';
import { HEALTH_WORDS, type Health } from '../../kit/HealthBadge';
import { usePalette } from '../../kit/palette';
import { select, showTab } from '../../state/selection';
import styles from './LayerGrid.module.css';

export interface GridCell {
  readonly name: string;
  /** The name of the tensor that it leads to. */
  readonly tensor: string;
  readonly figure?: string;
  /** Its value over the median. */
  readonly ratio?: number;
  readonly health: Health;
  readonly isSelected: boolean;
}

interface CellGridProps {
  readonly label: string;
  readonly columns: readonly number[];
  readonly rows: readonly {
    readonly name: string;
    readonly cells: readonly (GridCell | undefined)[];
  }[];
}

/** The ratio to the median at which a colour is at its fullest. */
const FULL_RATIO = 4;
const MOST_WITH_FIGURES = 12;
const MOVES: Record<string, readonly [rows: number, columns: number]> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

function moveFocus(event: KeyboardEvent<HTMLTableElement>): void {
  const [cell, move] = [(event.target as Element).closest('td'), MOVES[event.key]];
  if (!cell || !move) return;
  event.preventDefault();
  let [row, column] = [cell.closest('tr')!.rowIndex, cell.cellIndex];
  for (;;) {
    const next = event.currentTarget.rows[(row += move[0])]?.cells[(column += move[1])];
    const button = next?.querySelector('button');
    if (!next || button) return button?.focus();
  }
}

function useRamp(): (share: number) => string {
  const { dark, hover } = usePalette();
  return interpolateRgbBasis(
    dark
      ? ['#8cc4ff', '#2f6fc4', hover, hover, '#c0612b', '#ffc08a']
      : ['#14508f', '#6aa9d8', hover, hover, '#ee9564', '#9c2f14'],
  );
}

export function RatioLegend({ of }: { of: string }): ReactNode {
  const background = `linear-gradient(90deg, ${quantize(useRamp(), 9).join()})`;
  return (
    <span className={styles.legend}>
      ÷{FULL_RATIO} <i style={{ background }} /> ×{FULL_RATIO} of {of}
    </span>
  );
}

/** Figures coloured by how far they lie from a median. One cell takes the focus, and arrows move it. */
export function CellGrid({ label, columns, rows }: CellGridProps): ReactNode {
  const ramp = useRamp();
  const all = rows.flatMap(({ cells }) => cells);
  const entry = all.find((cell) => cell?.isSelected) ?? all.find(Boolean);
  const labelEvery = columns.length <= 16 ? 1 : columns.length <= 48 ? 4 : 10;
  function button(cell: GridCell): ReactNode {
    const { name, tensor, health, ratio, figure = HEALTH_WORDS[health] } = cell;
    const times = Number.isFinite(ratio) && `${formatValue(ratio, 2)} times the median`;
    const text = [name, figure, times].filter(Boolean).join(' · ');
    const background =
      ratio !== undefined && ramp(0.5 + clamp(Math.log(ratio) / Math.log(FULL_RATIO), -1, 1) / 2);
    return (
      <button
        type="button"
        style={
          background ? { background, color: lab(background).l > 49.5 ? '#000' : '#fff' } : undefined
        }
        data-health={health}
        aria-label={text}
        title={text}
        aria-current={cell.isSelected}
        tabIndex={cell === entry ? 0 : -1}
        onClick={() => select({ tensor })}
        onDoubleClick={() => showTab('tensor')}
      >
        {columns.length <= MOST_WITH_FIGURES && <span>{figure}</span>}
      </button>
    );
  }
  return (
    <div className={styles.frame}>
      <table aria-label={label} onKeyDown={moveFocus}>
        <thead>
          <tr>
            <th scope="col">
              <span className="visually-hidden">Name</span>
            </th>
            {columns.map((column) => (
              <th key={column} scope="col">
                <span className={column % labelEvery === 0 ? undefined : 'visually-hidden'}>
                  {column}
                </span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(({ name, cells }) => (
            <tr key={name}>
              <th scope="row" title={name}>
                <bdi>{name}</bdi>
              </th>
              {cells.map((cell, at) => (
                <td key={at}>{cell && button(cell)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
