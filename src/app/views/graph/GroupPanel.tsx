import { useMemo, type ReactNode } from 'react';
import { formatCount } from '../../../model/wording';
import { Paged } from '../../kit/Paged';
import { Facts, Hint, Section, Subject } from '../../kit/panels';
import type { Look } from './brush';
import { titleOf } from './captions';
import styles from './GraphInspector.module.css';
import { STATES } from './status';

/** A group, or the whole graph where nothing is selected. */
export function GroupPanel({ look, item }: { look: Look; item: number }): ReactNode {
  const { flat, tree, status } = look;
  const isWhole = item === tree.root;
  const operations = useMemo(() => {
    const counts = new Map<string, number>();
    // Constants and weights stand at a node's side, and count with it.
    const within = (inner: number): number[] => [
      ...(tree.group(inner) ? [] : [inner]),
      ...[...tree.children(inner)].flatMap(within),
    ];
    for (const node of isWhole ? flat.nodes.keys() : within(item))
      counts.set(flat.nodes[node]!.op, (counts.get(flat.nodes[node]!.op) ?? 0) + 1);
    return [...counts].sort((a, b) => b[1] - a[1]);
  }, [flat, tree, item, isWhole]);
  const { kind, times } = tree.group(item)!;
  const inBodies = flat.nodes.length - flat.ownNodes;
  return (
    <>
      <Section title={isWhole ? 'Graph' : 'Group'}>
        {isWhole ? (
          <Hint>Click a node for details, or a group to open it.</Hint>
        ) : (
          <Subject name={titleOf(look, item)} />
        )}
        <Facts
          rows={[
            ['nodes', formatCount(isWhole ? flat.ownNodes : tree.sizes[item]!)],
            isWhole && [
              'edges',
              flat.derived === 'modules'
                ? 'not known'
                : formatCount(
                    status.checkpoint.graph!.edges.filter(({ isOrder }) => !isOrder).length,
                  ),
            ],
            isWhole && inBodies > 0 && ['nodes in subgraphs', formatCount(inBodies)],
            flat.derived && !isWhole && ['parameters', formatCount(status.parametersIn(item))],
            status.missing[item]! > 0 && ['missing', formatCount(status.missing[item]!)],
            kind === 'repeat' && ['like blocks', formatCount(times)],
            ...STATES.map(
              (state) =>
                status.counts[state][item]! > 0 &&
                ([state, formatCount(status.counts[state][item]!)] as const),
            ),
            status.nans[item]! > 0 && ['with NaN', formatCount(status.nans[item]!)],
          ]}
        />
      </Section>
      <Section
        title="Operations"
        aside={
          isWhole && inBodies > 0 ? `${formatCount(flat.nodes.length)} with subgraphs` : undefined
        }
      >
        <ul className={styles.rows}>
          <Paged
            items={operations}
            first={8}
            row={([op, count]) => (
              <li key={op}>
                <span>{op}</span>
                <code>{formatCount(count)}</code>
              </li>
            )}
          />
        </ul>
      </Section>
    </>
  );
}
