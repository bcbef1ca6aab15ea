import { max } from 'd3';
import type { ReactNode } from 'react';
import type { Decision } from '../../../model/records';
import { formatValue, naturalOrder, plural } from '../../../model/wording';
import { useParam } from '../../state/params';
import { Card, CardTable } from '../../kit/cards';
import { Badge, Hint } from '../../kit/panels';
import { ariaSort, SortButton, sortedBy, sortingParam, type Sorting } from '../../kit/sorting';
import { hasFlipped, isTaken, type DecisionRow } from './comparing';
import styles from './compile.module.css';

const FIGURES = ['probability', 'gradient', 'impact'] as const;
const SORT = sortingParam('decision-sort', ['name', ...FIGURES]);

function sorted(rows: readonly DecisionRow[], sorting: Sorting | null): readonly DecisionRow[] {
  if (!sorting) return rows;
  const figure = FIGURES.find((each) => each === sorting.column);
  if (figure) return sortedBy(rows, ({ decision }) => decision[figure], sorting.descending);
  return rows.toSorted(
    (a, b) => (sorting.descending ? -1 : 1) * naturalOrder(a.decision.name, b.decision.name),
  );
}

/** A signed bar grows from the middle. */
function Bar({ share, isSigned }: { share: number; isSigned: boolean }): ReactNode {
  const width = Math.min(1, Math.abs(share) || 0) * (isSigned ? 50 : 100);
  const left = isSigned ? 50 - (share < 0 ? width : 0) : 0;
  return (
    <span className={styles.bar} data-signed={isSigned}>
      <i style={{ left: `${left}%`, width: `${width}%` }} data-negative={share < 0} />
    </span>
  );
}

interface DecisionsProps {
  readonly rows: readonly DecisionRow[];
  /** Those of the other result that this one lacks; undefined where nothing is compared. */
  readonly gone: readonly Decision[] | undefined;
  readonly chosen: number | null;
  readonly onChoose: (index: number | null) => void;
}

export function Decisions({ rows, gone, chosen, onChoose }: DecisionsProps): ReactNode {
  const [sorting, setSorting] = useParam(SORT);
  const reach = (figure: (typeof FIGURES)[number]): number =>
    figure === 'probability'
      ? 1
      : (max(rows, ({ decision }) =>
          Number.isFinite(decision[figure]) ? Math.abs(decision[figure]) : 0,
        ) ?? 1);
  const reaches = FIGURES.map(reach);
  return (
    <Card
      title="Decisions"
      aside={gone ? `${rows.filter(hasFlipped).length} of ${rows.length} flipped` : rows.length}
    >
      <CardTable>
        <thead>
          <tr>
            {['name', ...FIGURES].map((column) => (
              <th
                key={column}
                aria-sort={ariaSort(sorting, column)}
                data-number={column !== 'name' || undefined}
              >
                <SortButton
                  column={column}
                  sorting={sorting}
                  onSort={setSorting}
                  isText={column === 'name'}
                >
                  {column}
                </SortButton>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {sorted(rows, sorting).map((row) => {
            const { index, decision, before } = row;
            return (
              <tr key={index} className={styles.row} data-selected={index === chosen || undefined}>
                <th scope="row">
                  <button
                    type="button"
                    aria-pressed={index === chosen}
                    onClick={() => onChoose(index === chosen ? null : index)}
                  >
                    {decision.name}{' '}
                    {hasFlipped(row) && (
                      <Badge tone="warning">
                        {isTaken(decision) ? 'flipped on' : 'flipped off'}
                      </Badge>
                    )}
                    {gone && !before && <Badge tone="plain">new</Badge>}{' '}
                    <code>{decision.type}</code>
                  </button>
                </th>
                {FIGURES.map((figure, place) => (
                  <td key={figure} data-number>
                    {before && !Object.is(before[figure], decision[figure]) && (
                      <small>was {formatValue(before[figure], 3)}</small>
                    )}
                    {formatValue(decision[figure], 3)}
                    <Bar
                      share={decision[figure] / (reaches[place] ?? 1)}
                      isSigned={figure !== 'probability'}
                    />
                  </td>
                ))}
              </tr>
            );
          })}
        </tbody>
      </CardTable>
      {chosen !== null && rows[chosen]?.decision.nodes.length === 0 && (
        <Hint>This decision names no node.</Hint>
      )}
      {gone && <Hint>A decision flips when its probability crosses 0.5.</Hint>}
      {gone && gone.length > 0 && (
        <Hint>{`${plural(gone.length, 'decision is', 'decisions are')} gone: ${gone.map(({ name }) => name).join(', ')}.`}</Hint>
      )}
    </Card>
  );
}
