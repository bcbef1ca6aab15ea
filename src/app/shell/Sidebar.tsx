import type { ReactNode } from 'react';
import { useSelection } from '../state/selection';
import { Boundary } from '../kit/Boundary';
import { CheckpointList } from './CheckpointList';
import { FindingList } from './FindingList';
import styles from './Sidebar.module.css';
import { TensorTree } from './TensorTree';

export function Sidebar({ onChosen }: { onChosen?: () => void }): ReactNode {
  const selection = useSelection();
  return (
    <nav className={styles.sidebar} aria-label="Contents">
      <Boundary resetKeys={[selection]}>
        <CheckpointList onChosen={onChosen} />
        {selection.checkpoint.tensors.length > 0 && <TensorTree onChosen={onChosen} />}
        <FindingList onChosen={onChosen} />
      </Boundary>
    </nav>
  );
}
