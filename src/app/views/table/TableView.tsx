import { useVirtualizer } from '@tanstack/react-virtual';
import { sum } from 'd3';
import {
  useDeferredValue,
  useEffect,
  useEffectEvent,
  useId,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
  type CSSProperties,
  type KeyboardEvent,
  type ReactNode,
} from 'react';
import { obstacleOf, statisticsOf, type Measurements } from '../../../model/measurements';
import type { Tensor } from '../../../model/tensor';
import { formatCount } from '../../../model/wording';
import { textParam } from '../../state/param-kinds';
import { useParam } from '../../state/params';
import { select, showTab, useSelection } from '../../state/selection';
import { useSnapshot } from '../../state/session';
import { useSize } from '../../kit/canvas';
import { Button, Input } from '../../kit/controls';
import { download } from '../../kit/download';
import { Hint, Placeholder } from '../../kit/panels';
import { ariaSort, SortButton, sortingParam } from '../../kit/sorting';
import { tensorsMatching } from '../../kit/tensor-names';
import { Toolbar } from '../../kit/Toolbar';
import { COLUMNS, endingAt, sortTensors, tableCsv, widthsOf } from './columns';
import styles from './TableView.module.css';

const SORT = sortingParam(
  'sort',
  COLUMNS.map(({ id }) => id),
);
const FILTER = textParam('filter', '');

const ROW_HEIGHT = 27;
const TEXT_COLUMNS = COLUMNS.filter((column) => 'text' in column);

/** What comes before the layer's number gives way first, then what follows it, and the number never. */
function Name({ text }: { text: string }): ReactNode {
  const [, before = '', number = '', after = text] =
    /^(.*?)((?<=[./])\d+[./])(.*)$/s.exec(text) ?? [];
  return (
    <>
      <span data-part="before">
        <bdi>{before}</bdi>
      </span>
      {number}
      <span>
        <bdi>{after}</bdi>
      </span>
    </>
  );
}

function Cells({
  tensor,
  measurements,
}: {
  tensor: Tensor;
  measurements: Measurements;
}): ReactNode {
  const statistics = statisticsOf(measurements, tensor);
  const obstacle = statistics ? undefined : obstacleOf(measurements, tensor);
  const cells = (obstacle === undefined ? COLUMNS : TEXT_COLUMNS).map((column) => {
    if ('text' in column) {
      const text = column.text(tensor);
      return (
        <div key={column.id} role="gridcell" data-column={column.id} title={text}>
          {column.id === 'name' ? <Name text={text} /> : text}
        </div>
      );
    }
    const value = column.value(tensor, statistics);
    const isKnown = typeof value === 'number';
    return (
      <div
        key={column.id}
        role="gridcell"
        data-number
        data-column={column.id}
        data-blank={!value || undefined}
        title={isKnown ? String(value) : undefined}
      >
        {isKnown ? column.format(value) : value === null ? '–' : '…'}
      </div>
    );
  });
  return (
    <>
      {cells}
      {obstacle !== undefined && (
        <div role="gridcell" className={styles.obstacle} title={obstacle}>
          {obstacle}
        </div>
      )}
    </>
  );
}

export default function TableView(): ReactNode {
  const id = useId();
  const { checkpoint, tensor: selected } = useSelection();
  const measurements = useSnapshot((snapshot) => snapshot.measurements);
  const [sorting, setSorting] = useParam(SORT);
  const [typed, setTyped] = useParam(FILTER);
  const filter = useDeferredValue(typed);
  const matches = useMemo(
    () => tensorsMatching(checkpoint.tensors, filter),
    [checkpoint.tensors, filter],
  );
  const settled = useDeferredValue(measurements);
  const tensors = useMemo(
    () => sortTensors(matches, sorting, settled),
    [matches, sorting, settled],
  );
  const cursor = selected ? tensors.indexOf(selected) : -1;

  const scroller = useRef<HTMLDivElement>(null);
  const [measure, { width: room }] = useSize();
  const isEmpty = tensors.length === 0;
  useLayoutEffect(() => measure(isEmpty ? null : scroller.current), [measure, isEmpty]);
  const [scrollLeft, setScrollLeft] = useState(0);
  if (isEmpty && scrollLeft > 0) setScrollLeft(0);
  const needed = useMemo(
    () => widthsOf(checkpoint.tensors, settled),
    [checkpoint.tensors, settled],
  );
  const widths = endingAt(room, needed);
  const grid = {
    gridTemplateColumns: widths
      .map((width, place) => `minmax(${width}px, ${place === 0 ? 4 : 1}fr)`)
      .join(' '),
    minWidth: sum(widths),
    height: ROW_HEIGHT,
  };
  const virtualizer = useVirtualizer({
    count: tensors.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    paddingStart: ROW_HEIGHT,
    scrollPaddingStart: ROW_HEIGHT,
    overscan: 3,
    useFlushSync: false,
  });
  const reveal = useEffectEvent(() => cursor >= 0 && virtualizer.scrollToIndex(cursor));
  useEffect(() => void reveal(), [selected?.name]);

  function onKeyDown(event: KeyboardEvent): void {
    if (
      event.target !== event.currentTarget ||
      !['Enter', 'ArrowDown', 'ArrowUp'].includes(event.key)
    )
      return;
    event.preventDefault();
    if (event.key === 'Enter') showTab('tensor');
    else select({ tensor: tensors[cursor + (event.key === 'ArrowDown' ? 1 : -1)]?.name });
  }

  const rows = virtualizer.getVirtualItems();
  const save = (): void =>
    download(
      `${checkpoint.label}.csv`,
      new Blob([tableCsv(tensors, measurements)], { type: 'text/csv' }),
    );
  return (
    <>
      <Toolbar>
        {filter && (
          <Hint>{`${formatCount(tensors.length)} of ${formatCount(checkpoint.tensors.length)}`}</Hint>
        )}
        <Input
          type="search"
          aria-label="Filter by pattern"
          placeholder="Filter: attn*weight -norm"
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
        <Button onClick={save}>Export CSV</Button>
      </Toolbar>
      {isEmpty ? (
        <Placeholder title="No tensor matches">
          Every word must occur. * stands for any text, and -word leaves out.
        </Placeholder>
      ) : (
        <div
          className={styles.frame}
          style={{ '--names': `${widths[0]}px` } as CSSProperties}
          data-more-left={scrollLeft > 0}
          data-more-right={room > 0 && grid.minWidth - scrollLeft > room + 1}
        >
          <div
            ref={scroller}
            className={styles.table}
            role="grid"
            aria-label="Statistics of all tensors"
            aria-rowcount={tensors.length + 1}
            aria-activedescendant={
              rows.some(({ index }) => index === cursor) ? `${id}-${cursor}` : undefined
            }
            tabIndex={0}
            onKeyDown={onKeyDown}
            onScroll={({ currentTarget }) => setScrollLeft(currentTarget.scrollLeft)}
          >
            <div style={{ height: virtualizer.getTotalSize(), minWidth: grid.minWidth }}>
              <div role="row" aria-rowindex={1} className={styles.header} style={grid}>
                {COLUMNS.map((column) => (
                  <div
                    key={column.id}
                    role="columnheader"
                    aria-sort={ariaSort(sorting, column.id)}
                    data-number={'value' in column || undefined}
                  >
                    <SortButton
                      column={column.id}
                      sorting={sorting}
                      onSort={(next) => {
                        setSorting(next);
                        virtualizer.scrollToOffset(0);
                      }}
                      isText={'text' in column}
                    >
                      {column.title}
                    </SortButton>
                  </div>
                ))}
              </div>
              {rows.map(({ index, start }) => {
                const tensor = tensors[index] as Tensor;
                return (
                  // oxlint-disable-next-line jsx-a11y/click-events-have-key-events, jsx-a11y/interactive-supports-focus -- the grid takes the keys
                  <div
                    // Rows that scroll in reuse the elements of those that left.
                    key={index % rows.length}
                    id={`${id}-${index}`}
                    role="row"
                    aria-rowindex={index + 2}
                    aria-selected={index === cursor}
                    className={styles.row}
                    style={{ ...grid, top: start }}
                    onClick={() => select({ tensor: tensor.name })}
                    onDoubleClick={() => showTab('tensor')}
                  >
                    <Cells tensor={tensor} measurements={measurements} />
                  </div>
                );
              })}
            </div>
          </div>
        </div>
      )}
    </>
  );
}
