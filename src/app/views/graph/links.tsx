import type { ReactNode } from 'react';
import { tensorNamed, type Checkpoint } from '../../../model/checkpoint';
import { nodeLabel } from '../../../model/graph';
import { nonFiniteCount, statisticsOf, type Measurements } from '../../../model/measurements';
import { describeNonFinite } from '../../../model/wording';
import { select } from '../../state/selection';
import { Button } from '../../kit/controls';
import { Paged } from '../../kit/Paged';
import { breakable } from '../../kit/panels';
import type { Look } from './brush';
import styles from './GraphInspector.module.css';
import { selectItem } from './navigator';

/** A node to go to, or else a tensor to open. */
export interface Row {
  readonly node?: number | null;
  readonly tensor?: string | null;
  readonly note?: string;
}

/** `finite`, `3 NaN`, `not stored`; '' while the scan has yet to tell. */
export function soundnessOf(
  checkpoint: Checkpoint,
  measurements: Measurements,
  name: string | undefined,
): string {
  const tensor = name === undefined ? undefined : tensorNamed(checkpoint, name);
  if (!tensor) return 'not stored';
  const statistics = statisticsOf(measurements, tensor);
  if (statistics) return nonFiniteCount(statistics) > 0 ? describeNonFinite(statistics) : 'finite';
  if (tensor.values.kind === 'unreadable' || measurements.failures.has(tensor.id))
    return 'unreadable';
  return tensor.values.kind === 'absent' ? 'not stored' : '';
}

interface RowsProps<Item> {
  readonly look: Look;
  readonly items: readonly Item[];
  readonly rowOf: (item: Item) => Row;
  readonly first?: number;
}

export function Rows<Item>({ look, items, rowOf, first = 6 }: RowsProps<Item>): ReactNode {
  function row(item: Item, index: number): ReactNode {
    const { node = null, tensor, note } = rowOf(item);
    const go = (): void =>
      node === null
        ? select({ tensor: tensor ?? undefined, tab: 'tensor' })
        : selectItem(look, node);
    return (
      <li key={index}>
        <Button look="link" onClick={go}>
          {breakable(node === null ? (tensor ?? '') : nodeLabel(look.flat, node))}
        </Button>
        {note && <code data-nan={note.includes('NaN')}>{note}</code>}
      </li>
    );
  }
  return (
    <ul className={styles.rows}>
      <Paged items={items} first={first} row={row} />
    </ul>
  );
}
