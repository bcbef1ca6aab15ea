import { useDeferredValue, useMemo, useState, type ReactNode } from 'react';
import { memoised } from '../../model/memo';
import { nameTree, pathTo, visibleRows, type NameNode } from '../../model/name-tree';
import { shapeText } from '../../model/shape-text';
import { countOf, shownName, type Tensor } from '../../model/tensor';
import { formatCompact, formatCount } from '../../model/wording';
import { select, useSelection } from '../state/selection';
import { useSnapshot } from '../state/session';
import { Input } from '../kit/controls';
import { HealthBadge, healthOf } from '../kit/HealthBadge';
import { Heading } from '../kit/panels';
import { RowList, RowText } from '../kit/RowList';
import { tensorsMatching } from '../kit/tensor-names';
import styles from './Sidebar.module.css';

/** Up to this many tensors, all are in sight at once. */
const FEW = 12;

const valuesIn = memoised((tensors: readonly Tensor[]) =>
  tensors.reduce((sum, { shape }) => sum + countOf(shape), 0),
);

function figureOf({ item, items, repeats }: NameNode<Tensor>): string {
  if (item) return shapeText(item);
  return repeats ? `× ${formatCount(repeats)}` : formatCompact(valuesIn(items));
}

export function TensorTree({ onChosen }: { onChosen?: () => void }): ReactNode {
  const { checkpoint, tensor } = useSelection();
  const measurements = useSnapshot((snapshot) => snapshot.measurements);
  const frozen = useFrozenNames();
  const [typed, setTyped] = useState('');
  const filter = useDeferredValue(typed);
  const matches = useMemo(
    () => tensorsMatching(checkpoint.tensors, filter),
    [checkpoint.tensors, filter],
  );
  const roots = useMemo(() => nameTree(matches, shownName), [matches]);
  const way = useMemo(
    () => new Set(tensor ? pathTo(roots, tensor).map(({ key }) => key) : []),
    [roots, tensor],
  );

  // A newly selected tensor opens the way to it, which then stays open like any other branch.
  const [folding, setFolding] = useState({ name: '', open: new Map<string, boolean>() });
  if (tensor && tensor.name !== folding.name) {
    setFolding({
      name: tensor.name,
      open: new Map([...folding.open, ...[...way].map((key) => [key, true] as const)]),
    });
  }
  const isAllOpen = matches.length <= FEW || (filter !== '' && matches.length < 5000);
  const rows = useMemo(
    () =>
      visibleRows(
        roots,
        ({ key }, siblings) =>
          folding.open.get(key) ?? (isAllOpen || siblings === 1 || way.has(key)),
      ),
    [roots, folding, isAllOpen, way],
  );

  function setOpen(index: number, isOpen: boolean): void {
    const key = rows[index]?.node.key;
    if (key !== undefined) setFolding({ ...folding, open: new Map(folding.open).set(key, isOpen) });
  }

  function choose(index: number): void {
    const item = rows[index]?.node.item;
    if (!item) return setOpen(index, !rows[index]?.isOpen);
    select({ tensor: item.name });
    onChosen?.();
  }

  function sideways(index: number, direction: -1 | 1): number {
    const here = rows[index];
    if (!here) return index;
    if (!here.node.item && here.isOpen !== direction > 0) {
      setOpen(index, direction > 0);
      return index;
    }
    if (direction > 0) return here.isOpen ? index + 1 : index;
    return here.depth === 0
      ? index
      : rows.findLastIndex(({ depth }, place) => place < index && depth < here.depth);
  }

  function row(index: number): ReactNode {
    const entry = rows[index];
    if (!entry) return null;
    const { node, depth, isOpen } = entry;
    return (
      <RowText
        name={node.label}
        title={node.item?.name}
        depth={depth}
        isOpen={node.item ? undefined : isOpen}
      >
        <HealthBadge health={healthOf(node.items, measurements)} />
        {frozen.size > 0 && node.items.every(({ name }) => frozen.has(name))
          ? 'frozen'
          : figureOf(node)}
      </RowText>
    );
  }

  const total = formatCount(checkpoint.tensors.length);
  return (
    <div className={styles.tensors}>
      <div className={styles.head}>
        <Heading
          title="Tensors"
          aside={filter ? `${formatCount(matches.length)} of ${total}` : total}
        />
      </div>
      <div className={styles.filter}>
        <Input
          type="search"
          aria-label="Filter tensors"
          placeholder="Filter"
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
      </div>
      {rows.length === 0 ? (
        <p className={styles.remark}>No tensor has such a name.</p>
      ) : (
        <RowList
          label="Tensors"
          role="tree"
          count={rows.length}
          selected={tensor ? rows.findIndex(({ node }) => node.item === tensor) : -1}
          row={row}
          rowAria={(index) => ({
            'aria-level': (rows[index]?.depth ?? 0) + 1,
            'aria-expanded': rows[index]?.node.item ? undefined : rows[index]?.isOpen,
          })}
          onChoose={choose}
          onCursor={(index) => select({ tensor: rows[index]?.node.item?.name })}
          onSideways={sideways}
        />
      )}
    </div>
  );
}

function useFrozenNames(): ReadonlySet<string | undefined> {
  const { run } = useSelection();
  const findings = useSnapshot(({ diagnosis }) => diagnosis.findings);
  return useMemo(() => {
    const ids = new Set(run.checkpoints.map(({ id }) => id));
    const frozen = findings.filter(
      ({ kind, checkpoint }) =>
        kind === 'frozen' && (checkpoint === undefined || ids.has(checkpoint)),
    );
    return new Set(frozen.map(({ tensor }) => tensor));
  }, [findings, run]);
}
