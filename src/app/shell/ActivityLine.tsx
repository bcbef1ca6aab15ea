import type { ReactNode } from 'react';

import { hasFullVerdict, type Activity } from '../../engine/snapshot';
import { formatBytes, formatDuration } from '../../model/wording';
import { reportFailure } from '../state/opening';
import { backend, useSnapshot } from '../state/session';
import { useResolving } from '../state/sharing';
import { Button } from '../kit/controls';

const ASKING_HOSTS: Activity = { kind: 'opening', doneBytes: 0, totalBytes: 0, secondsLeft: null };

/** What is being read, with the way to stop it or to go on. */
export function ActivityLine(): ReactNode {
  const { complete, fetchedBytes, unfetchedBytes, command, recalled, ...snapshot } = useSnapshot();
  const { cancel } = useResolving();
  const activity = snapshot.activity ?? (cancel && ASKING_HOSTS);
  const fetched = fetchedBytes > 0 && `${formatBytes(fetchedBytes)} fetched`;
  const isConfirming = useSnapshot(hasFullVerdict) && recalled === 'unconfirmed';
  if (command?.connection === 'refused') return null;
  if (activity) {
    const { kind, doneBytes, totalBytes, secondsLeft } = activity;
    const verb =
      kind === 'opening' ? 'Opening' : isConfirming ? 'Recalled; confirming' : 'Scanning';
    const parts = [
      totalBytes > 0 ? `${verb} ${formatBytes(totalBytes)}` : verb,
      secondsLeft !== null && `about ${formatDuration(secondsLeft)} left`,
      fetched,
    ];
    return (
      <>
        <span>{parts.filter(Boolean).join(' · ')}</span>
        <progress aria-label={verb} value={totalBytes > 0 ? doneBytes / totalBytes : undefined} />
        <Button
          onClick={() => {
            cancel?.();
            backend.cancel();
          }}
        >
          Cancel
        </Button>
      </>
    );
  }
  if (recalled && (complete || isConfirming)) {
    return (
      <>
        <span>Recalled from this browser</span>
        <Button onClick={() => void backend.readAgain().catch(reportFailure)}>Read again</Button>
      </>
    );
  }
  if (complete) return <span data-idle>{fetched || 'Files stay in this browser'}</span>;
  return (
    <>
      <span>{fetched || 'The scan is paused'}</span>
      <Button onClick={() => void backend.scan().catch(reportFailure)}>
        {unfetchedBytes > 0 ? `Fetch and scan ${formatBytes(unfetchedBytes)}` : 'Resume scan'}
      </Button>
    </>
  );
}
