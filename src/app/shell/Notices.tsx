import { X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { RefusedFile } from '../../model/checkpoint';
import { plural } from '../../model/wording';
import { dismiss, useNotices } from '../state/notices';
import { useSnapshot } from '../state/session';
import { Button } from '../kit/controls';
import { Message } from '../kit/Message';
import { SeverityIcon } from '../kit/SeverityIcon';
import { showDialog } from './commands';
import styles from './Notices.module.css';

const SHOWN = 3;

export function Notices(): ReactNode {
  const { notices } = useNotices();
  return (
    <div className={styles.stack} aria-live="polite">
      {notices.slice(-SHOWN).map(({ tone, text }) => (
        <div key={text} className={styles.notice} role={tone === 'plain' ? 'status' : 'alert'}>
          <SeverityIcon severity={tone === 'plain' ? 'note' : tone} />
          <p>
            <Message text={text} />
          </p>
          <Button look="quiet" aria-label="Dismiss" onClick={() => dismiss(text)}>
            <X size={14} />
          </Button>
        </div>
      ))}
    </div>
  );
}

const keyOf = ({ file, message }: RefusedFile): string => `${file}\n${message}`;

/** Hiding these leaves them in the report and in the list of files. */
export function RefusedFiles(): ReactNode {
  const errors = useSnapshot(({ catalog }) => catalog.errors);
  const [hidden, setHidden] = useState<ReadonlySet<string>>(new Set());
  if (errors.length === 0 && hidden.size > 0) setHidden(new Set());
  const shown = errors.filter((error) => !hidden.has(keyOf(error)));
  if (shown.length === 0) return null;
  return (
    <div className={styles.refused} role="alert">
      <SeverityIcon severity="error" />
      <ul tabIndex={0} aria-label="Refused files">
        {shown.slice(0, SHOWN).map((error) => (
          <li key={keyOf(error)}>
            <code>{error.file}</code> <Message text={error.message} />
          </li>
        ))}
        {shown.length > SHOWN && (
          <li>
            <Button look="link" onClick={() => showDialog('files')}>
              and {plural(shown.length - SHOWN, 'other')}
            </Button>
          </li>
        )}
      </ul>
      <Button
        look="quiet"
        aria-label="Hide these errors"
        onClick={() => setHidden(new Set(errors.map(keyOf)))}
      >
        <X size={14} />
      </Button>
    </div>
  );
}
