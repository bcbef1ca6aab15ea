import { type ReactNode } from 'react';
import { lazy } from '../kit/lazy';
import { useSelection } from '../state/selection';
import { Boundary } from '../kit/Boundary';
import type { Tab } from '../views/tab';
import styles from './Inspector.module.css';

const TensorInspector = lazy(() => import('../views/tensor/TensorInspector'));
const CheckpointDetails = lazy(() => import('../views/details/CheckpointDetails'));

export function Inspector({ tab }: { tab: Tab | undefined }): ReactNode {
  const selection = useSelection();
  const Top =
    tab?.Inspector ?? (selection.checkpoint.tensors.length > 0 ? TensorInspector : undefined);
  return (
    <aside className={styles.inspector} aria-label="Inspector" tabIndex={0}>
      <div>
        <Boundary resetKeys={[selection, tab]}>{Top && <Top />}</Boundary>
      </div>
      <div>
        <Boundary resetKeys={[selection]}>
          <CheckpointDetails />
        </Boundary>
      </div>
    </aside>
  );
}
