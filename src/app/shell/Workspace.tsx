import { PanelLeft } from 'lucide-react';
import { useEffect, useState, type ReactNode } from 'react';
import { lazy } from '../kit/lazy';
import { Group, Panel, Separator } from 'react-resizable-panels';
import { mark } from '../state/marks';
import { useParam } from '../state/params';
import { TAB, useOptionalSelection } from '../state/selection';
import { useSnapshot } from '../state/session';
import { Boundary } from '../kit/Boundary';
import { Button } from '../kit/controls';
import { Dialog } from '../kit/overlays';
import { useMedia } from '../kit/use-media';
import { Inspector } from './Inspector';
import { Sidebar } from './Sidebar';
import { Stage } from './Stage';
import { chooseTab } from './tabs';
import styles from './Workspace.module.css';

const Timeline = lazy(() => import('../views/timeline/Timeline'));

function SidebarDrawer(): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button
        look="quiet"
        aria-label="Checkpoints, tensors and findings"
        onClick={() => setOpen(true)}
      >
        <PanelLeft size={16} />
      </Button>
      {isOpen && (
        <Dialog title="Browse" onClose={() => setOpen(false)}>
          <div className={styles.drawer}>
            <Sidebar onChosen={() => setOpen(false)} />
          </div>
        </Dialog>
      )}
    </>
  );
}

export function Workspace(): ReactNode {
  const catalog = useSnapshot((snapshot) => snapshot.catalog);
  const selection = useOptionalSelection();
  const [tabId] = useParam(TAB);
  const isNarrow = useMedia('(width < 900px)');
  const tab = chooseTab(tabId, selection, catalog);
  // A task queued from a frame's callback runs once that frame is painted.
  useEffect(() => void requestAnimationFrame(() => setTimeout(() => mark('listed'))), [catalog]);

  const inspector = <Inspector tab={tab} />;
  const timeline = <Boundary resetKeys={[catalog]}>{selection && <Timeline />}</Boundary>;
  if (isNarrow) {
    return (
      <main className={styles.column}>
        <Stage tab={tab} lead={selection && <SidebarDrawer />} />
        {timeline}
        {selection && inspector}
      </main>
    );
  }
  if (!selection)
    return (
      <main className={styles.panels}>
        <Stage tab={tab} />
      </main>
    );
  return (
    <>
      <Group role="main" className={styles.panels}>
        <Panel
          defaultSize={260}
          minSize={180}
          maxSize="40%"
          groupResizeBehavior="preserve-pixel-size"
          collapsible
        >
          <Sidebar />
        </Panel>
        <Separator className={styles.separator} aria-label="Width of the list" />
        <Panel minSize={320}>
          <Stage tab={tab} />
        </Panel>
        <Separator className={styles.separator} aria-label="Width of the inspector" />
        <Panel
          defaultSize={300}
          minSize={240}
          maxSize="45%"
          groupResizeBehavior="preserve-pixel-size"
          collapsible
        >
          {inspector}
        </Panel>
      </Group>
      {timeline}
    </>
  );
}
