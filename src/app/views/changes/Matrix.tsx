import { bisectRight } from 'd3';
import {
  useEffect,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
  type KeyboardEvent,
  type MouseEvent,
  type ReactNode,
} from 'react';
import { trackName } from '../../kit/tensor-names';
import { shownName } from '../../../model/tensor';
import { plural } from '../../../model/wording';
import type { Comparison } from '../../state/comparison';
import { readParam, writeParam } from '../../state/params';
import { select, useSelection } from '../../state/selection';
import { useSnapshot } from '../../state/session';
import { beginFrame, useSize } from '../../kit/canvas';
import { usePalette } from '../../kit/palette';
import { CellCache, cellOf, longestOf, type Cell, type Reading } from './cells';
import styles from './ChangesView.module.css';
import { AXIS_HEIGHT, geometryOf, type Geometry } from './geometry';
import { cellText, stillText } from './looks';
import { paintAxis, paintCells, paintLabel, paintRing } from './paint-matrix';
import { FOLDS, toggled, type Row } from './rows';
import { Tip } from './Tip';
import { columnName, intervalName } from './wording';

/** Cells that are not worked out within this wait for the next frame. */
const FRAME_BUDGET_MS = 10;

const ROW_KEYS: Readonly<Record<string, number>> = {
  ArrowDown: 1,
  ArrowUp: -1,
  PageDown: 12,
  PageUp: -12,
  End: Infinity,
  Home: -Infinity,
};

interface MatrixProps {
  readonly comparison: Comparison;
  readonly rows: readonly Row[];
  readonly columns: Geometry['columns'];
  readonly reading: Reading;
  readonly domain: readonly [number, number];
}

/** `column` is −1 on the row's label. */
interface Place {
  readonly row: number;
  readonly column: number;
}

export function Matrix({ comparison, rows, columns, reading, domain }: MatrixProps): ReactNode {
  const { grid, interval, track, reference } = comparison;
  const { run } = useSelection();
  const measurements = useSnapshot((snapshot) => snapshot.measurements);
  const palette = usePalette();
  const [sizeRef, size] = useSize();
  const scroller = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const [scrollTop, setScrollTop] = useState(0);
  const [hover, setHover] = useState<Place & { x: number; y: number }>();
  /** The keyboard can stand on a module, which the selection cannot. */
  const [cursor, setCursor] = useState<{ key: string; track: typeof track }>();
  const cache = useMemo(() => new CellCache(grid, reading), [grid, reading]);
  const geometry = useMemo(() => geometryOf(size, rows, columns), [size, rows, columns]);
  const { rowHeight, tops } = geometry;
  const rowAt = (y: number): number => bisectRight(tops, y) - 1;
  const only = columns[1] - columns[0] === 1 ? grid.intervals[columns[0]] : undefined;
  const longest = useMemo(
    () => (only && longestOf(grid, only, reading, measurements)) || domain[1],
    [grid, only, reading, measurements, domain],
  );
  const column = interval ? grid.intervals.indexOf(interval) : -1;
  const selectedRow = useMemo(
    () => rows.findIndex((row) => !row.isOpen && track && row.tracks.includes(track)),
    [rows, track],
  );
  const cursorRow =
    cursor && cursor.track === track
      ? rows.findIndex(({ key }) => key === cursor.key)
      : selectedRow;
  const viewHeight = size.height - AXIS_HEIGHT;

  useLayoutEffect(() => sizeRef(canvas.current), [sizeRef]);

  const cursorTop = tops[cursorRow];
  useEffect(() => {
    const [element, top] = [scroller.current, cursorTop];
    if (!element || top === undefined || viewHeight <= 0) return;
    if (top < element.scrollTop || top + rowHeight > element.scrollTop + viewHeight)
      element.scrollTop = top - viewHeight / 2;
  }, [cursorTop, rowHeight, viewHeight]);

  useLayoutEffect(() => {
    let frame = 0;
    function paint(): void {
      const context = beginFrame(canvas.current, size);
      if (!context) return;
      context.textBaseline = 'middle';
      const scene = { ...geometry, context, palette, domain, longest, metric: reading.metric };
      const topOf = (row: number): number => tops[row]! - scrollTop + 2;
      const ring = (row: number, at: number, colour: string): void =>
        paintRing({ ...scene, rowHeight: topOf(row + 1) - topOf(row) }, at, topOf(row), colour);
      const deadlineMs = performance.now() + FRAME_BUDGET_MS;
      let isWhole = true;
      for (
        let at = Math.max(0, rowAt(scrollTop));
        at < rows.length && topOf(at) < viewHeight;
        at++
      ) {
        const row = rows[at]!;
        paintLabel(
          scene,
          row,
          (topOf(at) + topOf(at + 1)) / 2,
          at === cursorRow || at === hover?.row,
        );
        if (row.isOpen) continue;
        const { cells, isCurrent } = cache.cellsOf(row, columns, measurements, deadlineMs);
        isWhole &&= isCurrent;
        paintCells(scene, cells, topOf(at));
      }
      if (hover && rows[hover.row]?.isOpen !== true) ring(hover.row, hover.column, palette.muted);
      if (cursorRow >= 0) ring(cursorRow, column, palette.text);
      paintAxis(
        scene,
        grid.intervals,
        (it) => (only ? intervalName(run, reference, it) : columnName(run, it.to)),
        column,
        { top: Math.min(topOf(rows.length), viewHeight), width: size.width },
      );
      if (!isWhole) frame = requestAnimationFrame(paint);
    }
    paint();
    return () => cancelAnimationFrame(frame);
  });

  function cellAt(place: Place): Cell | null {
    const [row, at] = [rows[place.row], grid.intervals[place.column]];
    return row && at && !row.isOpen ? cellOf(row.tracks, at, reading, measurements) : null;
  }

  function describe(place: Place): string[] {
    const [row, cell] = [rows[place.row]!, cellAt(place)];
    const group =
      row.isOpen === undefined
        ? ''
        : `${row.label}: ${plural(row.tracks.length, 'tensor')}, ${row.isOpen ? 'unfolded' : 'folded'}`;
    if (!cell) return [group || trackName(row.tracks[0]!.after) || row.tracks[0]!.name];
    const { before, after } = cell.change;
    const figure =
      cell.mark === 'changed' && cell.value !== null
        ? `${reading.metric.legend}${reading.perStep ? ' per step' : ''} `
        : '';
    return [
      shownName((after ?? before)!),
      group && `The worst in ${group}`,
      intervalName(run, reference, grid.intervals[place.column]!),
      figure + cellText(cell, reading.metric),
      stillText(cell),
    ];
  }

  function placeAt({ nativeEvent: { offsetX, offsetY } }: MouseEvent): Place | undefined {
    const row = rowAt(offsetY + scrollTop - 2);
    const at = columns[0] + Math.floor((offsetX - geometry.left) / geometry.cellWidth);
    if (!rows[row] || offsetY > viewHeight || at >= columns[1]) return undefined;
    return { row, column: offsetX < geometry.left ? -1 : at };
  }

  function choose(place: Place): void {
    const row = rows[place.row]!;
    const cell = cellAt(place);
    setCursor(undefined);
    if (cell) select({ checkpoint: grid.intervals[place.column]!.to.id, tensor: cell.change.name });
    else if (row.isOpen === undefined) select({ tensor: row.tracks[0]!.name });
    else {
      setCursor({ key: row.key, track });
      writeParam(FOLDS, toggled(readParam(FOLDS), row));
    }
  }

  function onKeyDown(event: KeyboardEvent): void {
    const step = event.key === 'Enter' ? 0 : ROW_KEYS[event.key];
    if (step === undefined) return;
    event.preventDefault();
    const row = Math.max(0, Math.min(rows.length - 1, cursorRow + step));
    if (step === 0 || rows[row]!.isOpen === undefined) choose({ row, column: -1 });
    else setCursor({ key: rows[row]!.key, track });
  }

  const [tipTitle, ...tipLines] = hover && rows[hover.row] ? describe(hover) : [];
  return (
    <div
      ref={scroller}
      className={styles.matrix}
      role="application"
      aria-label="Changes by tensor and interval. Up and down choose a row, left and right an interval, and Enter unfolds."
      tabIndex={0}
      onKeyDown={onKeyDown}
      onScroll={({ currentTarget }) => {
        setScrollTop(currentTarget.scrollTop);
        setHover(undefined);
      }}
    >
      <canvas
        ref={canvas}
        data-pointing={hover && ''}
        onPointerMove={(event) => {
          const place = event.pointerType === 'touch' ? undefined : placeAt(event);
          setHover(place && { ...place, x: event.clientX, y: event.clientY });
        }}
        onPointerLeave={() => setHover(undefined)}
        onClick={(event) => {
          const place = placeAt(event);
          if (place) choose(place);
        }}
      />
      <div style={{ height: Math.max(0, tops.at(-1)! - viewHeight) }} />
      <p className="visually-hidden" role="status">
        {cursorRow >= 0 && describe({ row: cursorRow, column }).filter(Boolean).join(', ')}
      </p>
      {hover && tipTitle && <Tip at={hover} title={tipTitle} lines={tipLines} />}
    </div>
  );
}
