import { useEffect, type ReactNode } from 'react';
import { lazy } from '../kit/lazy';
import { useArrangement } from '../state/arrangement';
import { useRenameRules } from '../state/comparison';
import { useSnapshot } from '../state/session';
import { Boundary } from '../kit/Boundary';
import { useKeys } from '../kit/use-keys';
import styles from './App.module.css';
import { useCommandNotice } from './CommandState';
import { showDialog, useDialog } from './commands';
import { EmptyPage } from './EmptyPage';
import { FileIntake } from './FileIntake';
import { Notices, RefusedFiles } from './Notices';
import { TopBar } from './TopBar';
import { Workspace } from './Workspace';

const DIALOGS = {
  search: lazy(() => import('./SearchDialog')),
  keys: lazy(() => import('./KeysDialog')),
  files: lazy(() => import('./FilesDialog')),
  url: lazy(() => import('../views/share/OpenUrlDialog')),
  share: lazy(() => import('../views/share/ShareDialog')),
};

function onSearchKey(event: KeyboardEvent): void {
  if (!(event.ctrlKey || event.metaKey) || !/^[kf]$/i.test(event.key)) return;
  event.preventDefault();
  showDialog('search');
}

export function App(): ReactNode {
  const hasContent = useSnapshot(
    ({ catalog }) => catalog.runs.length + catalog.recordedDeltas.length > 0,
  );
  const { dialog } = useDialog();
  const OpenDialog = dialog && DIALOGS[dialog];
  useRenameRules();
  useArrangement();
  useCommandNotice(hasContent);
  useKeys({ '?': () => showDialog('keys'), '/': () => showDialog('search') });
  useEffect(() => {
    addEventListener('keydown', onSearchKey);
    return () => removeEventListener('keydown', onSearchKey);
  }, []);
  return (
    <div className={styles.app}>
      <TopBar />
      <RefusedFiles />
      {hasContent ? <Workspace /> : <EmptyPage />}
      <Boundary resetKeys={[dialog]}>
        {OpenDialog && <OpenDialog onClose={() => showDialog(null)} />}
      </Boundary>
      <Notices />
      <FileIntake />
    </div>
  );
}
