import { useEffect, type ReactNode } from 'react';
import type { CommandStatus } from '../../engine/snapshot';
import { plural } from '../../model/wording';
import { Button } from '../kit/controls';
import { Placeholder } from '../kit/panels';
import { dismiss, notify } from '../state/notices';
import { useSnapshot } from '../state/session';
import { showDialog } from './commands';

const TROUBLES = {
  lost: 'The ckptscope command does not answer. Check that it, and the tunnel to it, still run.',
  refused:
    'Open the whole link that the ckptscope command printed in its terminal, with its “?token=…”. Through a tunnel, change only the port.',
};

/** In place of the checkpoints, on a page that a command serves. */
export function CommandState({ connection, paths }: CommandStatus): ReactNode {
  const skipped = useSnapshot(({ catalog }) => catalog.skipped.length);
  if (connection === 'connecting') return <Placeholder state="loading" title="Opening…" />;
  if (connection !== 'connected') {
    const title = connection === 'lost' ? 'No connection' : 'This page needs its secret';
    return (
      <Placeholder state="error" title={title}>
        {TROUBLES[connection]}
      </Placeholder>
    );
  }
  return (
    <Placeholder state="loading" title="Waiting for the first checkpoint">
      Each one that is written to <code>{paths.join(', ')}</code> will be listed here.{' '}
      {skipped > 0 && (
        <Button look="link" onClick={() => showDialog('files')}>
          See the {plural(skipped, 'file')} passed over
        </Button>
      )}
    </Placeholder>
  );
}

/** While checkpoints are shown, trouble with the command is a notice, which leaves when it ends. */
export function useCommandNotice(hasContent: boolean): void {
  const connection = useSnapshot(({ command }) => command?.connection);
  useEffect(() => {
    if (!hasContent || (connection !== 'lost' && connection !== 'refused')) return undefined;
    notify('warning', TROUBLES[connection]);
    return () => dismiss(TROUBLES[connection]);
  }, [connection, hasContent]);
}
