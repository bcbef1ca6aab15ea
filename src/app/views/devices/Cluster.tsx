import { groups } from 'd3';
import { Check, Minus, Plus, X, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { Paged } from '../../kit/Paged';
import styles from './devices.module.css';
import { standingOf, type Member, type Roll, type Standing } from './membership';

const LOOKS: Record<Standing, readonly [LucideIcon, string]> = {
  present: [Check, 'present'],
  joined: [Plus, 'joined'],
  dropped: [X, 'dropped out'],
  missing: [X, 'with files missing'],
  absent: [Minus, 'not in this step'],
};

function Chips({ members, roll }: { members: readonly Member[]; roll: Roll }): ReactNode {
  return (
    <ul className={styles.chips}>
      <Paged
        items={members}
        first={512}
        row={({ name, label }) => {
          const standing = standingOf(roll, name);
          const [Icon, words] = LOOKS[standing];
          return (
            <li
              key={name}
              className={styles.chip}
              data-standing={standing}
              aria-label={`${name}: ${words}`}
              title={`${name}: ${words}`}
            >
              <Icon size={12} />
              {label}
            </li>
          );
        }}
      />
    </ul>
  );
}

export function Legend({ everyone, roll }: { everyone: readonly Member[]; roll: Roll }): ReactNode {
  return groups(everyone, ({ name }) => standingOf(roll, name)).map(([standing, members]) => {
    const [Icon, words] = LOOKS[standing];
    return (
      <span key={standing} className={styles.key} data-standing={standing}>
        <Icon size={13} /> {members.length}{' '}
        {standing === 'present' && roll.joined.size > 0 ? 'stayed' : words}
      </span>
    );
  });
}

export function Cluster({
  everyone,
  roll,
}: {
  everyone: readonly Member[];
  roll: Roll;
}): ReactNode {
  const ranks = everyone.filter(({ rack }) => rack === undefined);
  const racks = groups(
    everyone.filter(({ rack }) => rack !== undefined),
    ({ rack }) => rack,
    ({ node }) => node,
  );
  return (
    <>
      {ranks.length > 0 && <Chips members={ranks} roll={roll} />}
      {racks.length > 0 && (
        <ul className={styles.racks}>
          <Paged
            items={racks}
            first={64}
            row={([rack, nodes]) => (
              <li key={rack} className={styles.rack}>
                <h3>Rack {rack}</h3>
                <ul>
                  <Paged
                    items={nodes}
                    first={32}
                    row={([node, members]) => (
                      <li key={node} className={styles.node}>
                        <span>node {node}</span>
                        <Chips members={members} roll={roll} />
                      </li>
                    )}
                  />
                </ul>
              </li>
            )}
          />
        </ul>
      )}
    </>
  );
}
