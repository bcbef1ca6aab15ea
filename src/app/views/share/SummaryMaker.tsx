import { Download } from 'lucide-react';
import { useEffect, useRef, useState, type ReactNode } from 'react';

import { isCancelled, toScopeError } from '../../../model/errors';
import { formatBytes } from '../../../model/wording';
import { useSnapshot } from '../../state/session';
import { makeSummary } from '../../state/sharing-offer';
import { Button } from '../../kit/controls';
import { download } from '../../kit/download';
import styles from './share.module.css';

type Stage =
  | { readonly kind: 'idle'; readonly failure?: string }
  | { readonly kind: 'working'; readonly percent?: number }
  | { readonly kind: 'saved'; readonly text: string };

export function SummaryMaker({
  primary,
  withValues,
}: {
  primary: boolean;
  withValues: boolean;
}): ReactNode {
  const [stage, setStage] = useState<Stage>({ kind: 'idle' });
  const remoteBytes = useSnapshot(({ unfetchedBytes }) => unfetchedBytes);
  const complete = useSnapshot((snapshot) => snapshot.complete);
  const work = useRef<AbortController>(null);
  useEffect(() => () => work.current?.abort(), []);

  async function save(kind: 'html' | 'ckptscope'): Promise<void> {
    work.current = new AbortController();
    const { signal } = work.current;
    setStage({ kind: 'working' });
    try {
      const file = await makeSummary(kind, {
        signal,
        withValues,
        onProgress({ doneBytes, totalBytes }) {
          const percent = Math.floor((100 * doneBytes) / Math.max(totalBytes, 1));
          setStage((now) =>
            now.kind !== 'working' || now.percent === percent ? now : { ...now, percent },
          );
        },
      });
      download(file.name, file);
      setStage({ kind: 'saved', text: `Saved ${file.name}, ${formatBytes(file.size)}.` });
    } catch (error) {
      if (signal.aborted) return;
      setStage({
        kind: 'idle',
        failure: isCancelled(error) ? undefined : toScopeError(error).message,
      });
    }
  }

  function cancel(): void {
    work.current?.abort();
    setStage({ kind: 'idle' });
  }

  const isWorking = stage.kind === 'working';
  return (
    <>
      <div className={styles.row}>
        <p role="status" className={styles.muted}>
          {isWorking && (complete ? 'Drawing the overviews…' : 'Waiting for the scan…')}
          {stage.kind === 'saved' && stage.text}
          {stage.kind === 'idle' &&
            remoteBytes > 0 &&
            `Making it reads the ${formatBytes(remoteBytes)} of remote files several times.`}
        </p>
        {isWorking && <progress aria-label="Making the summary" max={100} value={stage.percent} />}
        {!isWorking && <Button onClick={() => void save('ckptscope')}>Save summary</Button>}
        <Button
          look={primary && !isWorking ? 'primary' : 'plain'}
          onClick={isWorking ? cancel : () => void save('html')}
        >
          {!isWorking && <Download size={14} />}
          {isWorking ? 'Cancel' : 'Save HTML file'}
        </Button>
      </div>
      {stage.kind === 'idle' && stage.failure && (
        <p role="alert" className={styles.failure}>
          {stage.failure}
        </p>
      )}
    </>
  );
}
