import { rollup, sum } from 'd3';
import { useMemo, type ReactNode } from 'react';
import type { Checkpoint } from '../../../model/checkpoint';
import type { Rank } from '../../../model/records';
import {
  byteSizeOf,
  sameShape,
  shownName,
  type Box,
  type Piece,
  type Tensor,
} from '../../../model/tensor';
import { formatBytes, formatCount, formatShape } from '../../../model/wording';
import { Card, CardTable } from '../../kit/cards';
import { Badge, Hint } from '../../kit/panels';
import styles from './devices.module.css';
import { denseOf } from '../../../values/pieces';

const MAX_ROWS = 1024;

/** A summary keeps them where it leaves the values out. */
function piecesOf(tensor: Tensor): readonly Pick<Piece, 'start' | 'shape' | 'rank'>[] {
  const { values } = tensor;
  const pieces = values.kind === 'absent' ? values.pieces : denseOf(tensor)?.pieces;
  return pieces?.filter(({ rank }) => rank !== undefined) ?? [];
}

function sliceText(tensor: Tensor, { start, shape }: Box): string {
  if (sameShape(shape, tensor.shape)) return 'whole';
  return `[${shape.map((size, axis) => (size === tensor.shape[axis] ? ':' : `${start[axis]}:${(start[axis] ?? 0) + size}`)).join(', ')}]`;
}

/** The tensor as a rectangle, cut along the first two axes on which it is split. */
function Partition({ tensor }: { tensor: Tensor }): ReactNode {
  const pieces = piecesOf(tensor);
  const split = tensor.shape.flatMap((size, axis) =>
    pieces.some(({ shape }) => shape[axis] !== size) ? axis : [],
  );
  const [down, across] =
    split.length > 1 ? split : split[0] === 0 ? [0, undefined] : [undefined, split[0]];
  function span({ start, shape }: Box, axis: number | undefined): [string, string] {
    const whole = tensor.shape[axis ?? -1];
    if (axis === undefined || !whole) return ['0', '100%'];
    return [`${(100 * (start[axis] ?? 0)) / whole}%`, `${(100 * (shape[axis] ?? 0)) / whole}%`];
  }
  return (
    <div className={styles.partition}>
      {pieces.slice(0, MAX_ROWS).map((piece, index) => {
        const [[top, height], [left, width]] = [span(piece, down), span(piece, across)];
        const text = `rank ${piece.rank} ${sliceText(tensor, piece)}`;
        return (
          <code key={index} style={{ top, height, left, width }} title={text}>
            {pieces.length <= 8 && text}
          </code>
        );
      })}
    </div>
  );
}

interface HoldingsProps {
  readonly checkpoint: Checkpoint;
  readonly ranks: readonly Rank[];
  readonly tensor: Tensor | undefined;
}

export function Holdings({ checkpoint, ranks, tensor }: HoldingsProps): ReactNode {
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
  const pieces = tensor ? piecesOf(tensor) : [];
  return (
    <>
      <Card title="Who holds what">
        <CardTable>
          <thead>
            <tr>
              <th>rank</th>
              <th>files</th>
              {held.size > 0 && (
                <>
                  <th data-number>pieces</th>
                  <th data-number>size</th>
                </>
              )}
              {pieces.length > 0 && <th data-number>of the selected tensor</th>}
            </tr>
          </thead>
          <tbody>
            {ranks.slice(0, MAX_ROWS).map(({ rank, present, files }) => (
              <tr key={rank}>
                <th scope="row">{rank}</th>
                <td>
                  <code>{files.map((path) => path.split('/').at(-1)).join(', ')}</code>{' '}
                  {!present && <Badge tone="error">missing</Badge>}
                </td>
                {held.size > 0 && (
                  <>
                    <td data-number>{present ? formatCount(held.get(rank)?.pieces ?? 0) : '–'}</td>
                    <td data-number>{present ? formatBytes(held.get(rank)?.bytes ?? 0) : '–'}</td>
                  </>
                )}
                {tensor && pieces.length > 0 && (
                  <td data-number>
                    {pieces
                      .flatMap((piece) => (piece.rank === rank ? sliceText(tensor, piece) : []))
                      .join(' ') || '–'}
                  </td>
                )}
              </tr>
            ))}
          </tbody>
        </CardTable>
        {ranks.length > MAX_ROWS && <Hint>These are the first {formatCount(MAX_ROWS)} ranks.</Hint>}
        {held.size > 0 && ranks.some(({ present }) => !present) && (
          <Hint>Only the pieces of readable tensors are counted.</Hint>
        )}
      </Card>
      {tensor && pieces.length > 0 && (
        <Card title="Pieces of the selected tensor" aside={formatShape(tensor.shape)}>
          <code className={styles.name}>{shownName(tensor)}</code>
          <Partition tensor={tensor} />
        </Card>
      )}
    </>
  );
}
