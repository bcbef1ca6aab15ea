import type { ReactNode } from 'react';
import { furthestFirst, ofKind, type Change, type ChangeKind } from '../../../compare/change';
import { relationText, totalsText } from '../../../compare/summary';
import { shownName } from '../../../model/tensor';
import { formatCount, formatShape, formatValue } from '../../../model/wording';
import type { Comparison } from '../../state/comparison';
import { select } from '../../state/selection';
import { Paged } from '../../kit/Paged';
import { Hint, Section } from '../../kit/panels';
import styles from './ChangeInspector.module.css';
import { useChanges } from './use-changes';

const LISTS: readonly (readonly [ChangeKind, string])[] = [
  ['changed', 'Changed'],
  ['reshaped', 'Reshaped'],
  ['removed', 'Removed (missing keys)'],
  ['added', 'Added (unexpected keys)'],
  ['unknown', 'Unreadable'],
  ['close', 'Within tolerance'],
  ['same', 'Identical'],
];

function figureOf(change: Change): string {
  const { kind, before, after, delta, explanation } = change;
  if (explanation?.aligned) return 'transposed';
  if (kind === 'changed' || kind === 'close')
    return [relationText(change), formatValue(delta?.relL2 || null, 2)].filter(Boolean).join(' · ');
  const shapes = kind === 'reshaped' ? [before!, after!] : [(after ?? before)!];
  return shapes.map(({ shape }) => formatShape(shape)).join(' → ');
}

/** All that became of the tensors in the selected interval, as text. */
export function ChangeLists({ comparison }: { comparison: Comparison }): ReactNode {
  const changes = useChanges(comparison);
  const selected = (comparison.after ?? comparison.before)?.name;
  const row = (change: Change): ReactNode => {
    const name = shownName((change.after ?? change.before)!);
    return (
      <li key={change.name}>
        <button
          type="button"
          title={name}
          aria-current={change.name === selected}
          onClick={() => select({ tensor: change.name })}
        >
          <code>
            <bdi>{name}</bdi>
          </code>
          <span>{figureOf(change)}</span>
        </button>
      </li>
    );
  };
  return (
    <>
      <Section title="All tensors">
        <Hint>{totalsText(changes)}</Hint>
      </Section>
      {LISTS.map(([kind, title]) => {
        const listed = ofKind(changes, kind);
        return (
          listed.length > 0 && (
            <Section key={kind} title={title} aside={formatCount(listed.length)}>
              <ul className={styles.list} aria-label={title}>
                <Paged
                  items={kind === 'changed' ? furthestFirst(listed) : listed}
                  first={6}
                  row={row}
                />
              </ul>
            </Section>
          )
        );
      })}
    </>
  );
}
