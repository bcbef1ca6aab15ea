import type { ReactNode } from 'react';
import { ofKind } from '../../../compare/change';
import { pairingText, wrappersIn } from '../../../compare/summary';
import { formatCount, plural } from '../../../model/wording';
import type { Comparison } from '../../state/comparison';
import { Popover } from '../../kit/overlays';
import styles from './ChangesView.module.css';
import { RenameRules } from './RenameRules';
import { useChanges } from './use-changes';

/** Says how the names of the selected interval were paired, where that took more than reading them. */
export function PairingNote({ comparison }: { comparison: Comparison }): ReactNode {
  const changes = useChanges(comparison);
  const { renames, from, to } = comparison;
  // The verdict says it of a lone pair.
  const pairing = from && comparison.grid.intervals.length > 1 && pairingText(from, to, changes);
  const wrappers = wrappersIn(changes);
  const [missing, unexpected] = [
    ofKind(changes, 'removed').length,
    ofKind(changes, 'added').length,
  ];
  const isUnpaired = missing > 0 && unexpected > 0;
  if (!pairing && wrappers.length === 0 && !isUnpaired && renames.length === 0) return null;
  return (
    <div className={styles.note}>
      {pairing && <p>{pairing}</p>}
      {wrappers.length > 0 && (
        <p>
          Paired through{' '}
          {wrappers.map((wrapper) => (
            <code key={wrapper}>{wrapper}</code>
          ))}
        </p>
      )}
      {isUnpaired && (
        <p>
          {formatCount(missing)} missing and {plural(unexpected, 'unexpected key')}
        </p>
      )}
      {(isUnpaired || renames.length > 0) && (
        <Popover label={renames.length > 0 ? plural(renames.length, 'rename rule') : 'Rename'}>
          <RenameRules changes={changes} />
        </Popover>
      )}
    </div>
  );
}
