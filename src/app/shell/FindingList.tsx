import { useState, type ReactNode } from 'react';
import type { Finding } from '../../model/finding';
import { formatCount } from '../../model/wording';
import { select } from '../state/selection';
import { useSnapshot } from '../state/session';
import { Button } from '../kit/controls';
import { Message } from '../kit/Message';
import { Paged } from '../kit/Paged';
import { Heading } from '../kit/panels';
import { SeverityIcon } from '../kit/SeverityIcon';
import { CopyFinding } from './CopyFinding';
import styles from './Sidebar.module.css';

export function FindingList({ onChosen }: { onChosen?: () => void }): ReactNode {
  const groups = useSnapshot(({ diagnosis }) => diagnosis.groups);
  const complete = useSnapshot((snapshot) => snapshot.complete);
  const hasRefused = useSnapshot(({ catalog }) => catalog.errors.length > 0);
  const none = hasRefused ? 'None in what could be opened.' : 'None.';
  const [openTitle, setOpenTitle] = useState<string>();

  function sentence(finding: Finding, index: number): ReactNode {
    function show(): void {
      select(finding);
      onChosen?.();
    }
    return (
      <li key={index}>
        <Message text={finding.message} />{' '}
        <Button look="link" onClick={show}>
          Show
        </Button>
      </li>
    );
  }

  return (
    <section className={styles.findings} aria-label="Findings">
      <div className={styles.head}>
        <Heading
          title="Findings"
          aside={groups.length > 0 ? formatCount(groups.length) : undefined}
        />
      </div>
      {groups.length === 0 && <p className={styles.remark}>{complete ? none : 'None so far.'}</p>}
      <ul className="shaded-ends">
        <Paged
          items={groups}
          row={({ title, severity, findings }, index) => (
            <li key={index}>
              <button
                type="button"
                className={styles.group}
                aria-expanded={title === openTitle}
                onClick={() => {
                  setOpenTitle(title === openTitle ? undefined : title);
                  select(findings[0] ?? {});
                }}
              >
                <SeverityIcon severity={severity} />
                {title}
              </button>
              {title === openTitle && (
                <ul className={styles.sentences}>
                  <Paged items={findings} row={sentence} />
                  <CopyFinding group={groups[index]!} />
                </ul>
              )}
            </li>
          )}
        />
      </ul>
    </section>
  );
}
