import { rollup, sum } from 'd3';
import { useMemo, type ReactNode } from 'react';
import type { Checkpoint } from '../../../model/checkpoint';
import type { Rank } from '../../../model/records';
import {
  byteSizeOf,
  countOf,
  sameShape,
  shownName,
  type Box,
  type Holding,
  type Tensor,
} from '../../../model/tensor';
import {
  formatBytes,
  formatCount,
  formatShape,
  formatShare,
  naturalOrder,
} from '../../../model/wording';
import { Card, CardTable } from '../../kit/cards';
import { Badge, Hint } from '../../kit/panels';
import styles from './devices.module.css';
import { denseOf } from '../../../values/pieces';

const MAX_ROWS = 1024;
const MOST_LABELS = 9;

/** A summary keeps them where it leaves the values out. */
function piecesOf(tensor: Tensor): readonly Holding[] {
  const { values } = tensor;
  const pieces =
    values.kind === 'absent' || values.kind === 'unreadable'
      ? values.pieces
      : denseOf(tensor)?.pieces;
  return pieces?.filter(({ rank }) => rank !== undefined) ?? [];
}

const nameIn = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

function sliceText(tensor: Tensor, { start, shape }: Box): string {
  if (sameShape(shape, tensor.shape)) return 'whole';
  return `[${shape.map((size, axis) => (size === tensor.shape[axis] ? ':' : `${start[axis]}:${(start[axis] ?? 0) + size}`)).join(', ')}]`;
}

/** The tensor as a rectangle, cut along the first two axes on which it is split. */
function Partition({
  tensor,
  noun,
  absent,
}: {
  tensor: Tensor;
  noun: string;
  absent: ReadonlySet<number | undefined>;
}): ReactNode {
  const pieces = piecesOf(tensor);
  const split = tensor.shape.flatMap((size, axis) =>
    pieces.some(({ shape }) => shape[axis] !== size) ? axis : [],
  );
  const [down, across] =
    split.length > 1
      ? split
      : split[0] === 0 && tensor.shape.length > 1
        ? [0, undefined]
        : [undefined, split[0]];
  // A flat share begins and ends within a row, and those slivers have no room for words.
  const labelled = new Set(
    pieces.filter(({ shape }) => countOf(shape) >= countOf(tensor.shape) / MOST_LABELS),
  );
  function span({ start, shape }: Box, axis: number | undefined): [string, string] {
    const whole = tensor.shape[axis ?? -1];
    if (axis === undefined || !whole) return ['0', '100%'];
    return [`${(100 * (start[axis] ?? 0)) / whole}%`, `${(100 * (shape[axis] ?? 0)) / whole}%`];
  }
  return (
    <div
      className={styles.partition}
      data-flat={tensor.shape.length < 2 || undefined}
      data-gaps={tensor.values.kind === 'unreadable' || undefined}
    >
      {pieces.slice(0, MAX_ROWS).map((piece, index) => {
        const [[top, height], [left, width]] = [span(piece, down), span(piece, across)];
        const text = `${noun} ${piece.rank} ${sliceText(tensor, piece)}${absent.has(piece.rank) ? ' missing' : ''}`;
        return (
          <code
            key={index}
            style={{ top, height, left, width }}
            title={text}
            data-missing={absent.has(piece.rank) || undefined}
          >
            {labelled.has(piece) && text}
          </code>
        );
      })}
    </div>
  );
}

interface HoldingsProps {
  readonly checkpoint: Checkpoint;
  readonly ranks: readonly Rank[];
  readonly noun?: 'rank' | 'host';
  readonly tensor: Tensor | undefined;
}

export function Holdings({
  checkpoint,
  ranks,
  noun = 'rank',
  tensor: selected,
}: HoldingsProps): ReactNode {
  const held = useMemo(() => {
    const pieces = checkpoint.tensors.flatMap((each) =>
      piecesOf(each).map(({ rank, shape }) => ({
        rank,
        bytes: byteSizeOf({ dtype: each.dtype, shape }),
      })),
    );
    return rollup(
      pieces,
      (own) => ({ pieces: own.length, bytes: sum(own, ({ bytes }) => bytes) }),
      ({ rank }) => rank,
    );
  }, [checkpoint]);
  const example = useMemo(() => {
    const isCut = (each: Tensor): boolean => piecesOf(each).length > 1;
    const { tensors } = checkpoint;
    return (
      tensors.find((each) => each.values.kind === 'unreadable' && isCut(each)) ??
      tensors.find(isCut)
    );
  }, [checkpoint]);
  const tensor = selected && piecesOf(selected).length > 0 ? selected : example;
  const pieces = tensor ? piecesOf(tensor) : [];
  const absent = new Set<number | undefined>(
    ranks.flatMap(({ rank, present }) => (present ? [] : rank)),
  );
  // A rank may lack one file and still have written this tensor to another.
  const lost = tensor?.values.kind === 'unreadable' ? absent : new Set<number | undefined>();
  const found = sum(pieces, ({ rank, shape }) => (lost.has(rank) ? 0 : countOf(shape)));
  const lacking = tensor?.values.kind === 'unreadable' ? 1 - found / countOf(tensor.shape) : 0;
  return (
    <>
      {tensor && pieces.length > 0 && (
        <Card
          title={tensor === selected ? 'Pieces of the selected tensor' : 'Pieces of a tensor'}
          aside={formatShape(tensor.shape)}
        >
          <code className={styles.name}>{shownName(tensor)}</code>
          <Partition tensor={tensor} noun={noun} absent={lost} />
          {lacking > 0 && (
            <Hint>{formatShare(lacking)} of its values are in no file that opened.</Hint>
          )}
          {selected && tensor !== selected && (
            <Hint>The selected tensor is not cut among the {noun}s.</Hint>
          )}
        </Card>
      )}
      <div className={styles.table}>
        <Card title="Who holds what">
          <CardTable>
            <thead>
              <tr>
                <th>{noun}</th>
                <th>files</th>
                {held.size > 0 && (
                  <>
                    <th data-number>pieces</th>
                    <th data-number>size</th>
                  </>
                )}
                {pieces.length > 0 && (
                  <th data-number className={styles.wide}>
                    of that tensor
                  </th>
                )}
              </tr>
            </thead>
            <tbody>
              {ranks.slice(0, MAX_ROWS).map(({ rank, present, files }) => (
                <tr key={rank}>
                  <th scope="row">{rank}</th>
                  <td>
                    <code className={styles.name}>
                      {files.map(nameIn).sort(naturalOrder).join(', ')}
                    </code>{' '}
                    {!present && <Badge tone="error">lacks a file</Badge>}
                  </td>
                  {held.size > 0 && (
                    <>
                      <td data-number>
                        {present || held.has(rank) ? formatCount(held.get(rank)?.pieces ?? 0) : '–'}
                      </td>
                      <td data-number>
                        {present || held.has(rank) ? formatBytes(held.get(rank)?.bytes ?? 0) : '–'}
                      </td>
                    </>
                  )}
                  {tensor && pieces.length > 0 && (
                    <td data-number className={styles.wide}>
                      {pieces
                        .flatMap((piece) => (piece.rank === rank ? sliceText(tensor, piece) : []))
                        .join(' ') || '–'}
                    </td>
                  )}
                </tr>
              ))}
            </tbody>
          </CardTable>
          {ranks.length > MAX_ROWS && (
            <Hint>
              These are the first {formatCount(MAX_ROWS)} {noun}s.
            </Hint>
          )}
          {noun === 'host' && (
            <Hint>
              Sizes are before compression. The smallest chunks lie in the index, under no host.
            </Hint>
          )}
        </Card>
      </div>
    </>
  );
}
