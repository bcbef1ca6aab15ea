import { useState, type ReactNode } from 'react';
import type { Change } from '../../../compare/change';
import { formatCount, formatValue } from '../../../model/wording';
import { Button } from '../../kit/controls';
import styles from './lineage.module.css';
import { recordedName } from './measured';
import { shortName, type Version } from './versions';

const FIRST_ROWS = 100;

const MEASURED_WORDS: Partial<Record<Change['kind'], string>> = {
  same: 'same',
  added: 'added',
  removed: 'removed',
  reshaped: 'reshaped',
};

interface Column {
  readonly version: Version;
  readonly changed: ReadonlySet<string>;
  readonly named: ReadonlySet<string>;
  readonly measured: ReadonlyMap<string, Change>;
}

function Cell({ name, column }: { name: string; column: Column }): ReactNode {
  const isChanged = column.changed.has(name);
  const isNamed = column.named.has(name);
  const change = column.measured.get(name);
  const isWrong =
    isChanged && (change?.kind === 'same' || (column.version.entry !== undefined && !isNamed));
  const [mark, words] = isWrong
    ? ['!', 'recorded as changed, which does not hold']
    : isChanged
      ? ['●', 'recorded as changed']
      : isNamed
        ? ['○', 'named by the entry']
        : ['', 'not named'];
  return (
    <td title={words} data-mark={mark}>
      <span aria-hidden>{mark}</span>
      <span className="visually-hidden">{words}</span>
      {change && (
        <small>{MEASURED_WORDS[change.kind] ?? formatValue(change.delta?.relL2, 2)}</small>
      )}
    </td>
  );
}

interface ChangeGridProps {
  readonly shown: readonly Version[];
  readonly selected: Version;
  readonly measured: ReadonlyMap<Version, readonly Change[]>;
  readonly nameWidth: number;
  readonly columnWidth: number;
}

/** Which tensor changed in which version. */
export function ChangeGrid({
  shown,
  selected,
  measured,
  nameWidth,
  columnWidth,
}: ChangeGridProps): ReactNode {
  const [rows, setRows] = useState(FIRST_ROWS);
  const recorded = shown.map((version) => ({
    version,
    changed: new Set(version.arrivals.flatMap(({ changedTensors }) => changedTensors)),
    named: new Set(version.entry?.tensorNames),
  }));
  const known = new Set(recorded.flatMap(({ changed, named }) => [...named, ...changed]));
  const columns = recorded.map((column): Column => ({
    ...column,
    measured: new Map(
      measured.get(column.version)?.map((change) => [recordedName(change.name, known), change]),
    ),
  }));
  const names = [
    ...new Set([...known, ...columns.flatMap((column) => [...column.measured.keys()])]),
  ];
  return (
    <>
      <table
        className={styles.grid}
        aria-label="Tensors by version"
        style={{ width: nameWidth + shown.length * columnWidth }}
      >
        <thead>
          <tr>
            <th style={{ width: nameWidth }}>tensor</th>
            {shown.map((version) => (
              <th key={version.id} data-selected={version === selected || undefined}>
                {shortName(version.id)}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {names.slice(0, rows).map((name) => (
            <tr key={name}>
              <th scope="row" title={name}>
                <code>{name}</code>
              </th>
              {columns.map((column) => (
                <Cell key={column.version.id} name={name} column={column} />
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {names.length > rows && (
        <Button look="link" onClick={() => setRows(rows * 3)}>
          {formatCount(names.length - rows)} more
        </Button>
      )}
    </>
  );
}
