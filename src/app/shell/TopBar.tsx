import { Download, Keyboard, Search } from 'lucide-react';
import type { ReactNode } from 'react';
import { isEmpty } from '../../engine/snapshot';
import { useSnapshot } from '../state/session';
import { Button } from '../kit/controls';
import { MenuItem, Popover } from '../kit/overlays';
import { ActivityLine } from './ActivityLine';
import { exportReport, OPEN_COMMANDS, showDialog } from './commands';
import styles from './TopBar.module.css';

const SEARCH_KEY = navigator.userAgent.includes('Mac') ? '⌘ K' : 'Ctrl K';

export function TopBar(): ReactNode {
  const hasFiles = useSnapshot((snapshot) => !isEmpty(snapshot));
  return (
    <header className={styles.bar}>
      <h1 className={styles.brand}>
        <img src="icon.svg" alt="" width={17} height={17} />
        <span>ckptscope</span>
      </h1>
      <Popover label="Open">
        {OPEN_COMMANDS.map(({ title, run, needsFiles }) => (
          <MenuItem key={title} onClick={run} disabled={needsFiles && !hasFiles}>
            {title}
          </MenuItem>
        ))}
      </Popover>
      <button type="button" className={styles.search} onClick={() => showDialog('search')}>
        <Search size={14} />
        <span className={styles.wordy}>Search tensors, nodes, commands</span>
        <kbd aria-hidden>{SEARCH_KEY}</kbd>
      </button>
      <div className={styles.activity}>
        <ActivityLine />
      </div>
      <span className={styles.keys}>
        <Button look="quiet" aria-label="Keyboard shortcuts" onClick={() => showDialog('keys')}>
          <Keyboard size={16} />
        </Button>
      </span>
      <Button disabled={!hasFiles} onClick={exportReport}>
        <Download size={14} className={styles.terse} />
        <span className={styles.wordy}>Export report</span>
      </Button>
      <Button look="primary" disabled={!hasFiles} onClick={() => showDialog('share')}>
        Share
      </Button>
    </header>
  );
}
