import { rollups, sum } from 'd3';
import { useMemo, type ReactNode } from 'react';
import { useTied } from '../../state/tied';
import { isDType } from '../../../model/dtypes';
import { byteSizeOf, countOf, type Role, type Tensor } from '../../../model/tensor';
import { formatBytes, formatCompact, formatCount, plural } from '../../../model/wording';
import { useSelection } from '../../state/selection';
import { Sheet, Tiles } from '../../kit/cards';
import { ModuleMap } from './ModuleMap';
import styles from './OverviewView.module.css';
import { cardOf } from '../../state/architecture';
import { LayerGrid } from './LayerGrid';
import { ModelCardView } from './ModelCardView';

const ROLE_TITLES: Record<Role, string> = {
  weight: 'Parameters',
  optimizer: 'Optimizer state',
  input: 'Inputs',
  result: 'Results',
  state: 'Other state',
};

interface Total<Key> {
  readonly key: Key;
  readonly tensors: number;
  readonly values: number;
  readonly bytes: number;
}

function totalsBy<Key>(tensors: readonly Tensor[], keyOf: (tensor: Tensor) => Key): Total<Key>[] {
  return rollups(tensors, (group) => group, keyOf).map(([key, group]) => ({
    key,
    tensors: group.length,
    // A tensor in a missing shard has a name, and no type or shape.
    values: sum(group, ({ dtype, shape }) => (dtype === 'unknown' ? 0 : countOf(shape))),
    bytes: sum(group, byteSizeOf),
  }));
}

export default function OverviewView(): ReactNode {
  const { checkpoint } = useSelection();
  const card = cardOf(checkpoint);
  const hasCard = card !== null && (card.family ?? card.type ?? card.layers) !== null;
  const tied = useTied();
  const tensors = useMemo(
    () => checkpoint.tensors.filter((it) => !tied.has(it)),
    [checkpoint, tied],
  );
  const [roles, dtypes] = useMemo(() => {
    const order = Object.keys(ROLE_TITLES);
    return [
      totalsBy(tensors, ({ role }) => role).sort(
        (a, b) => order.indexOf(a.key) - order.indexOf(b.key),
      ),
      totalsBy(tensors, ({ dtype }) => dtype).sort((a, b) => b.bytes - a.bytes),
    ];
  }, [tensors]);
  const unsized = new Set(
    dtypes.some(({ key }) => key === 'unknown')
      ? tensors.flatMap(({ dtype, role }) => (dtype === 'unknown' ? role : []))
      : [],
  );
  const largest = dtypes[0]?.bytes || 1;
  return (
    <Sheet>
      {hasCard && <ModelCardView card={card} />}
      <LayerGrid />
      <div className={styles.totals}>
        <Tiles
          tiles={roles.map(({ key, tensors: count, values, bytes }) => ({
            label: hasCard && key === 'weight' ? 'Stored weights' : ROLE_TITLES[key],
            value: (unsized.has(key) ? '≥ ' : '') + formatCompact(values),
            note: `${plural(count, 'tensor')} · ${formatBytes(bytes)}${key === 'weight' && tied.size > 0 ? ` · ${formatCount(tied.size)} tied` : ''}`,
          }))}
        />
        <div className={styles.dtypes} tabIndex={0}>
          <table aria-label="By type">
            <tbody>
              {dtypes.map(({ key, tensors: count, values, bytes }) => (
                <tr key={key}>
                  <th scope="row">{key}</th>
                  <td aria-hidden>
                    <i style={{ width: `${(100 * bytes) / largest}%` }} />
                  </td>
                  <td>
                    {isDType(key)
                      ? `${formatCompact(values)} ${values === 1 ? 'value' : 'values'}`
                      : plural(count, 'tensor')}
                  </td>
                  <td>{isDType(key) ? formatBytes(bytes) : 'size unknown'}</td>
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      </div>
      <ModuleMap />
    </Sheet>
  );
}
