import type { ReactNode } from 'react';
import { formatBytes, formatCount } from '../../../model/wording';
import { Button } from '../../kit/controls';
import { Hint } from '../../kit/panels';
import styles from './structure.module.css';
import type { Progress } from './use-readings';

/** The button that starts a long read, the one that cancels it, or why it failed. */
export function ReadingStatus({ of, action }: { of: Progress; action: string }): ReactNode {
  const { state, done, total, bytes, error, start, cancel } = of;
  if (state === 'done') return error && <Hint>{error}</Hint>;
  if (state === 'asking')
    return (
      <Button onClick={start}>
        {action} · reads {formatBytes(bytes)}
      </Button>
    );
  return (
    <p className={styles.waiting}>
      Measuring{total > 1 && ` ${formatCount(done + 1)} of ${formatCount(total)}`}…{' '}
      <Button look="link" onClick={cancel}>
        Cancel
      </Button>
    </p>
  );
}
